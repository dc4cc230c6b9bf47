# It writes to a loop-mounted ext4 file system that fsfreeze has frozen.
# want: disk/writer kill-failing stage=kill force=unsafe
# node: disk/writer process-uninterruptible confidence=confirmed force=unsafe names="state D" names=fsfreeze
# silent: disk/writer cgroup-frozen
# silent: disk/writer filesystem-hung
apiVersion: v1
kind: Pod
metadata: {name: writer, labels: {apply: late}}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  volumes: [{name: journal, hostPath: {path: /run/journal}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, "while :; do echo entry >>/journal/entries; sleep 1; done"]
      volumeMounts: [{name: journal, mountPath: /journal}]
---
# It has the same file system mounted, and does not write.
# silent: disk/idle process-uninterruptible
apiVersion: v1
kind: Pod
metadata: {name: idle}
spec:
  nodeName: node5
  volumes: [{name: run, hostPath: {path: /run/journal, type: DirectoryOrCreate}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      volumeMounts: [{name: run, mountPath: /journal, mountPropagation: HostToContainer}]
