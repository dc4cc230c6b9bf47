# Broken pods that no rule explains. They must still be reported.
# Exits and logs nothing.
# want: unexplained/mute undetermined
# silent: unexplained/mute app-error
apiVersion: v1
kind: Pod
metadata: {name: mute}
spec:
  containers: [{name: app, image: "lab/busybox:1", command: ["false"]}]
---
# Its child is killed, though not for memory, and it passes on the 137.
# want: unexplained/killed undetermined
# silent: unexplained/killed oom-killed
apiVersion: v1
kind: Pod
metadata: {name: killed}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'exec 2>/dev/null; sleep 1d & kill -9 $!; wait $!']
      resources: {limits: {memory: 64Mi}}
---
# The kubelet fails it as a whole, and not for a shortage.
# want: unexplained/overdue undetermined severity=warning names=DeadlineExceeded
# silent: unexplained/overdue evicted
apiVersion: v1
kind: Pod
metadata: {name: overdue}
spec:
  activeDeadlineSeconds: 1
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
