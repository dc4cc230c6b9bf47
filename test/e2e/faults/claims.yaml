# The steps delete the PVC exports, after its only pod has finished.
apiVersion: v1
kind: PersistentVolume
metadata: {name: exports}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  claimRef: {namespace: claims, name: exports}
  hostPath: {path: /run/exports, type: DirectoryOrCreate}
---
# want: claims/persistentvolumeclaim/exports claim-in-use confidence=confirmed names=exporter
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: exports}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, volumeName: exports}
---
apiVersion: v1
kind: Pod
metadata: {name: exporter, labels: {apply: late}}
spec:
  nodeName: node6
  restartPolicy: Never
  volumes: [{name: data, persistentVolumeClaim: {claimName: exports}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [touch, /data/done]
      volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: imports}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  claimRef: {namespace: claims, name: imports}
  hostPath: {path: /run/imports, type: DirectoryOrCreate}
---
# silent: claims/persistentvolumeclaim/imports claim-in-use
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: imports}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, volumeName: imports}
---
apiVersion: v1
kind: Pod
metadata: {name: importer, labels: {apply: late}}
spec:
  nodeName: node6
  restartPolicy: Never
  volumes: [{name: data, persistentVolumeClaim: {claimName: imports}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [touch, /data/done]
      volumeMounts: [{name: data, mountPath: /data}]
---
# The steps delete this one too. No pod names it, and another finalizer holds it.
# want: claims/persistentvolumeclaim/retired finalizer-orphaned names=vault.example.net/retain
# silent: claims/persistentvolumeclaim/retired claim-in-use
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: retired, finalizers: [vault.example.net/retain]}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
