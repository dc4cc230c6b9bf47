# Volumes that cannot be mounted or attached.
# want: mounts/no-folder mount-failed stage=starting names=models event=FailedMount
# silent: mounts/no-folder config-missing
# silent: mounts/no-folder unschedulable
apiVersion: v1
kind: Pod
metadata: {name: no-folder}
spec:
  nodeName: node6
  volumes: [{name: models, hostPath: {path: /run/models, type: Directory}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      volumeMounts: [{name: models, mountPath: /models}]
---
# The steps play the part of this driver's attacher.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: vault.csi.example.com}
spec: {attachRequired: true}
---
apiVersion: v1
kind: Pod
metadata: {name: plugin}
spec:
  nodeName: node6
  volumes:
    - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
    - {name: pods, hostPath: {path: /var/lib/kubelet/pods}}
  containers:
    - name: plugin
      image: lab/program:1
      command: [shop, csi, --name=vault.csi.example.com]
      securityContext: {privileged: true}
      volumeMounts:
        - {name: registry, mountPath: /var/lib/kubelet/plugins_registry}
        - {name: pods, mountPath: /var/lib/kubelet/pods, mountPropagation: Bidirectional}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: ledger}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  claimRef: {namespace: mounts, name: ledger}
  csi: {driver: vault.csi.example.com, volumeHandle: ledger}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ledger}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, volumeName: ledger}
---
# want: mounts/holder network-teardown-failing confidence=confirmed stage=network event=FailedKillPod
apiVersion: v1
kind: Pod
metadata: {name: holder, labels: {apply: late}}
spec:
  nodeName: node6
  terminationGracePeriodSeconds: 2
  volumes: [{name: data, persistentVolumeClaim: {claimName: ledger}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      volumeMounts: [{name: data, mountPath: /data}]
---
# want: mounts/successor mount-failed under=network-teardown-failing names=ledger event=FailedAttachVolume
apiVersion: v1
kind: Pod
metadata: {name: successor, labels: {apply: last}}
spec:
  nodeName: node1
  volumes: [{name: data, persistentVolumeClaim: {claimName: ledger}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      volumeMounts: [{name: data, mountPath: /data}]
