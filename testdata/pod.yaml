apiVersion: v1
kind: Pod
metadata: {name: api-0, namespace: shop, uid: u1, labels: {app: api}, creationTimestamp: "2026-03-02T09:00:00Z"}
spec:
  nodeName: n1
  restartPolicy: Always
  containers:
  - name: api
    image: api:1
    resources: {limits: {memory: 64Mi}}
status:
  phase: Running
  containerStatuses:
  - name: api
    restartCount: 7
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState:
      terminated: {exitCode: 137, reason: OOMKilled, startedAt: "2026-03-02T09:13:00Z", finishedAt: "2026-03-02T09:13:05Z"}
