# Not on node1: its stopped shim hangs the statistics that eviction depends on.
# want: pressure/hoarder evicted confidence=confirmed stage=finished names=4Mi
# silent: pressure/hoarder oom-killed
apiVersion: v1
kind: Pod
metadata: {name: hoarder}
spec:
  nodeName: node3
  terminationGracePeriodSeconds: 2
  volumes: [{name: files, emptyDir: {sizeLimit: 4Mi}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'dd if=/dev/zero of=/scratch/spool bs=1M count=8; sleep 1d']
      volumeMounts: [{name: files, mountPath: /scratch}]
---
# silent: pressure/frugal evicted
apiVersion: v1
kind: Pod
metadata: {name: frugal}
spec:
  nodeName: node3
  terminationGracePeriodSeconds: 2
  volumes: [{name: files, emptyDir: {sizeLimit: 4Mi}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'dd if=/dev/zero of=/scratch/spool bs=1M count=1; sleep 1d']
      volumeMounts: [{name: files, mountPath: /scratch}]
