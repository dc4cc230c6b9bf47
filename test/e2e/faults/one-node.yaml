# The steps put the licence on node1 alone.
apiVersion: v1
kind: ServiceAccount
metadata: {name: agent}
---
# want: one-node/agent-* app-error count=1 await=some names=node6 names=node1
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, labels: {apply: late}}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      serviceAccountName: agent
      tolerations: [{key: lab/reserved, value: node6}]
      volumes: [{name: licence, hostPath: {path: /run/licence, type: DirectoryOrCreate}}]
      containers:
        - name: app
          image: lab/program:1
          command: [shop, agent, --file=/licence/key]
          volumeMounts: [{name: licence, mountPath: /licence}]
