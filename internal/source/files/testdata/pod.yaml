apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2025-03-04T10:00:00Z"
  labels:
    app: api
  name: api
  namespace: shop
  uid: 11111111-2222-3333-4444-555555555555
spec:
  containers:
  - env:
    - name: PORT
      value: "8080"
    image: registry.example/api:2
    name: app
  - image: registry.example/proxy:1
    name: proxy
  nodeName: n1
  restartPolicy: Always
status:
  conditions:
  - lastTransitionTime: "2025-03-04T10:00:05Z"
    status: "False"
    type: Ready
  containerStatuses:
  - lastState:
      terminated:
        exitCode: 1
        finishedAt: "2025-03-04T10:06:02Z"
        reason: Error
        startedAt: "2025-03-04T10:06:00Z"
    name: app
    ready: false
    restartCount: 5
    state:
      waiting:
        reason: CrashLoopBackOff
  - name: proxy
    ready: true
    restartCount: 0
    state:
      running:
        startedAt: "2025-03-04T10:00:04Z"
  phase: Running
