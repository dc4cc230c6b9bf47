# The network of the runtime handler "narrow" has one address on each node.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: narrow}
handler: narrow
---
# silent: sandbox/first sandbox-failing
apiVersion: v1
kind: Pod
metadata: {name: first}
spec:
  nodeName: node6
  runtimeClassName: narrow
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# want: sandbox/second sandbox-failing stage=starting confidence=confirmed names="no IP addresses" event=FailedCreatePodSandBox
apiVersion: v1
kind: Pod
metadata: {name: second, labels: {apply: late}}
spec:
  nodeName: node6
  runtimeClassName: narrow
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
