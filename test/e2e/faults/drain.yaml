# node3 is cordoned, as by a drain.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: quorum-budget}
spec: {minAvailable: 1, selector: {matchLabels: {app: quorum}}}
---
# want: drain/quorum-* eviction-blocked stage=running names=quorum-budget await=ready
apiVersion: apps/v1
kind: Deployment
metadata: {name: quorum}
spec:
  selector: {matchLabels: {app: quorum}}
  template:
    metadata: {labels: {app: quorum}}
    spec:
      nodeName: node3
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: spare-budget}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: spare}}}
---
# Its PodDisruptionBudget allows an eviction.
# silent: drain/spare-* eviction-blocked
apiVersion: apps/v1
kind: Deployment
metadata: {name: spare}
spec:
  selector: {matchLabels: {app: spare}}
  template:
    metadata: {labels: {app: spare}}
    spec:
      nodeName: node3
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: elsewhere-budget}
spec: {minAvailable: 1, selector: {matchLabels: {app: elsewhere}}}
---
# Its PodDisruptionBudget allows none, but its node is not being drained.
# silent: drain/elsewhere-* eviction-blocked
apiVersion: apps/v1
kind: Deployment
metadata: {name: elsewhere}
spec:
  selector: {matchLabels: {app: elsewhere}}
  template:
    metadata: {labels: {app: elsewhere}}
    spec:
      nodeName: node1
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
