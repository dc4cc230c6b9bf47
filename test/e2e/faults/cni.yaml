# The CNI's cached result for this sandbox is truncated, so it cannot be removed.
# want: cni/unplugged network-teardown-failing confidence=confirmed stage=network force=unsafe names="cached result" event=FailedKillPod
# silent: cni/unplugged kill-failing
# silent: cni/unplugged volume-teardown-stuck
apiVersion: v1
kind: Pod
metadata: {name: unplugged}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
