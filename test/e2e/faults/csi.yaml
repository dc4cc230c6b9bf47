# A CSI driver whose node plugin is removed from node5, and stays on node1.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: shelf.csi.example.com}
spec: {attachRequired: false, volumeLifecycleModes: [Ephemeral, Persistent]}
---
apiVersion: v1
kind: Pod
metadata: {name: plugin-node1}
spec:
  nodeName: node1
  volumes:
    - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
    - {name: pods, hostPath: {path: /var/lib/kubelet/pods}}
  containers:
    - name: plugin
      image: lab/program:1
      command: [shop, csi, --name=shelf.csi.example.com]
      securityContext: {privileged: true}
      volumeMounts:
        - {name: registry, mountPath: /var/lib/kubelet/plugins_registry}
        - {name: pods, mountPath: /var/lib/kubelet/pods, mountPropagation: Bidirectional}
---
apiVersion: v1
kind: Pod
metadata: {name: plugin-node5}
spec:
  nodeName: node5
  volumes:
    - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
    - {name: pods, hostPath: {path: /var/lib/kubelet/pods}}
  containers:
    - name: plugin
      image: lab/program:1
      command: [shop, csi, --name=shelf.csi.example.com]
      securityContext: {privileged: true}
      volumeMounts:
        - {name: registry, mountPath: /var/lib/kubelet/plugins_registry}
        - {name: pods, mountPath: /var/lib/kubelet/pods, mountPropagation: Bidirectional}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: stock}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  claimRef: {namespace: csi, name: stock}
  csi: {driver: shelf.csi.example.com, volumeHandle: stock}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stock}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, volumeName: stock}
---
# want: csi/inline csi-driver-missing confidence=confirmed stage=volumes force=unsafe names=shelf.csi.example.com names=node5
# node: csi/inline csi-driver-missing confidence=confirmed names=shelf.csi.example.com
apiVersion: v1
kind: Pod
metadata: {name: inline, labels: {apply: late}}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  volumes: [{name: shelf, csi: {driver: shelf.csi.example.com}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: shelf, mountPath: /shelf}]}]
---
# Only its PVC's volume names the driver.
# want: csi/claimed csi-driver-missing confidence=confirmed stage=volumes force=unsafe names=shelf.csi.example.com names=node5
# node: csi/claimed csi-driver-missing confidence=confirmed names=shelf.csi.example.com
apiVersion: v1
kind: Pod
metadata: {name: claimed, labels: {apply: late}}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  volumes: [{name: shelf, persistentVolumeClaim: {claimName: stock}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: shelf, mountPath: /shelf}]}]
---
# Its node has the plugin, which cannot unmount a volume that a host process works in.
# want: csi/served volume-teardown-stuck stage=volumes force=unsafe names=shelf
# node: csi/served volume-busy confidence=confirmed names=shelf names=(sleep)
# silent: csi/served csi-driver-missing
apiVersion: v1
kind: Pod
metadata: {name: served, labels: {apply: late}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: shelf, csi: {driver: shelf.csi.example.com}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: shelf, mountPath: /shelf}]}]
