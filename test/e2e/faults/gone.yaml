# node4 is cut off and its Node object deleted. The pod garbage collector marks the
# pod Failed and force-deletes it, while its container still runs.
# want: gone/stranded node-gone stage=finalizers force=useless names=node4
# silent: gone/stranded node-unreachable
apiVersion: v1
kind: Pod
metadata: {name: stranded, finalizers: [inventory.example.com/deregister]}
spec:
  nodeName: node4
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
