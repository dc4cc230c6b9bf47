# Pods that a node would fit, and that no scheduler places.
# want: unscheduled/misnamed not-scheduled confidence=likely stage=scheduling severity=error names=schedulerName names=batch-scheduler
# silent: unscheduled/misnamed unschedulable
apiVersion: v1
kind: Pod
metadata: {name: misnamed}
spec:
  schedulerName: batch-scheduler
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# want: unscheduled/queued not-scheduled confidence=confirmed stage=scheduling severity=info names=example.com/quota
# silent: unscheduled/queued unschedulable
apiVersion: v1
kind: Pod
metadata: {name: queued}
spec:
  schedulingGates: [{name: example.com/quota}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Its gate is opened.
# silent: unscheduled/admitted not-scheduled
apiVersion: v1
kind: Pod
metadata: {name: admitted}
spec:
  schedulingGates: [{name: example.com/quota}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
