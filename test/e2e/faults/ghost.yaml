# Frozen and then force-deleted, so it runs on with no pod in the API.
# ghost: ghost/forced ghost-container confidence=confirmed container=app names=node5
# Its steps also start two static pods. The mirror of one has a UID that the node does not know it by.
# silent: ghost/static-node5 ghost-container
apiVersion: v1
kind: Pod
metadata: {name: forced}
spec:
  nodeName: node5
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
