# Workloads with no failing pod to find them by.
apiVersion: v1
kind: ResourceQuota
metadata: {name: one-pod}
spec: {hard: {pods: "1"}}
---
# want: refused/deployment/over-quota pods-not-created confidence=confirmed culprit=resourcequota/one-pod
apiVersion: apps/v1
kind: Deployment
metadata: {name: over-quota, labels: {apply: late}}
spec:
  replicas: 2
  selector: {matchLabels: {app: over-quota}}
  template:
    metadata: {labels: {app: over-quota}}
    spec:
      nodeName: node6
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# want: refused/deployment/no-account pods-not-created confidence=confirmed names=reporter
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-account}
spec:
  selector: {matchLabels: {app: no-account}}
  template:
    metadata: {labels: {app: no-account}}
    spec:
      nodeName: node6
      serviceAccountName: reporter
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Only an Event tells of its refusal.
# want: refused/statefulset/no-identity pods-not-created names=archiver
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: no-identity}
spec:
  selector: {matchLabels: {app: no-identity}}
  template:
    metadata: {labels: {app: no-identity}}
    spec:
      nodeName: node6
      serviceAccountName: archiver
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# It would be refused too, and wants no pods.
# silent: refused/deployment/parked pods-not-created
apiVersion: apps/v1
kind: Deployment
metadata: {name: parked}
spec:
  replicas: 0
  selector: {matchLabels: {app: parked}}
  template:
    metadata: {labels: {app: parked}}
    spec:
      nodeName: node6
      serviceAccountName: reporter
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
