# FUSE daemons on node5, where a kubelet that blocks on one delays no other fault.
# It reads from a mount whose daemon takes the request and never answers.
# want: fuse/reader kill-failing stage=kill force=unsafe
# node: fuse/reader filesystem-hung confidence=confirmed force=unsafe names=/run/archive names=archive-fs omits=bucket-fs
# silent: fuse/reader cgroup-frozen
apiVersion: v1
kind: Pod
metadata: {name: reader, labels: {apply: late}}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  volumes: [{name: archive, hostPath: {path: /run/archive}}]
  containers:
    - name: app
      image: lab/busybox:1
      # dd calls read; cat would splice, and the kernel does not pass that on for an empty file.
      command: [dd, if=/archive/ledger]
      volumeMounts: [{name: archive, mountPath: /archive}]
---
# A mount inside its emptyDir answers nothing. The kubelet blocks on it, and logs no error.
# want: fuse/mounter volume-teardown-stuck stage=volumes force=unsafe names=scratch
# node: fuse/mounter filesystem-hung confidence=confirmed force=unsafe names=scratch/bucket names=bucket-fs omits=archive-fs
apiVersion: v1
kind: Pod
metadata: {name: mounter}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  volumes: [{name: scratch, emptyDir: {}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: scratch, mountPath: /scratch}]}]
---
# The same mount, with a daemon that answers.
# want: fuse/answered volume-teardown-stuck stage=volumes force=unsafe names=scratch
# node: fuse/answered volume-stray-mount confidence=confirmed names=scratch/bucket
# silent: fuse/answered filesystem-hung
apiVersion: v1
kind: Pod
metadata: {name: answered}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  volumes: [{name: scratch, emptyDir: {}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: scratch, mountPath: /scratch}]}]
