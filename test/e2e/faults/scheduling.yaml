# Pods that no node fits.
# want: scheduling/greedy unschedulable confidence=confirmed stage=scheduling event=FailedScheduling names=cpu names=512
# silent: scheduling/greedy not-scheduled
apiVersion: v1
kind: Pod
metadata: {name: greedy}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      resources: {requests: {cpu: "512"}}
---
# want: scheduling/no-node unschedulable confidence=confirmed stage=scheduling event=FailedScheduling names=accelerator
# silent: scheduling/no-node undetermined
apiVersion: v1
kind: Pod
metadata: {name: no-node}
spec:
  nodeSelector: {accelerator: gpu}
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# want: scheduling/intolerant unschedulable confidence=confirmed stage=scheduling event=FailedScheduling names=lab/reserved
apiVersion: v1
kind: Pod
metadata: {name: intolerant}
spec:
  nodeSelector: {kubernetes.io/hostname: node6}
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# silent: scheduling/tolerant unschedulable
apiVersion: v1
kind: Pod
metadata: {name: tolerant}
spec:
  nodeSelector: {kubernetes.io/hostname: node6}
  tolerations: [{key: lab/reserved, value: node6}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, storageClassName: fast-ssd}
---
# want: scheduling/unbound unschedulable confidence=confirmed stage=scheduling event=FailedScheduling names=uploads names=fast-ssd
# silent: scheduling/unbound mount-failed
apiVersion: v1
kind: Pod
metadata: {name: unbound}
spec:
  volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      volumeMounts: [{name: data, mountPath: /data}]
