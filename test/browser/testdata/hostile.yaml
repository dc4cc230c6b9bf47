# An API server refuses these names, and a file can hold them.
apiVersion: v1
kind: Pod
metadata: {name: "<b>api</b>\e[2J\u202e", namespace: '<i>shop</i> "x"', uid: u1}
spec:
  nodeName: n1
  containers: [{name: app}]
status:
  phase: Running
  containerStatuses:
  - name: app
    restartCount: 5
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState:
      terminated: {exitCode: 1, reason: '<a href="#x">link</a>', startedAt: "2025-03-04T10:06:00Z", finishedAt: "2025-03-04T10:06:02Z"}
