# Each waits for the other before it serves.
apiVersion: v1
kind: Service
metadata: {name: accounts}
spec: {selector: {app: accounts}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: sessions}
spec: {selector: {app: sessions}, ports: [{port: 8080}]}
---
# want: cycle/accounts-* dependency-down
apiVersion: apps/v1
kind: Deployment
metadata: {name: accounts}
spec:
  selector: {matchLabels: {app: accounts}}
  template:
    metadata: {labels: {app: accounts}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: [shop, dial, "-to=sessions:8080", -serve]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# want: cycle/sessions-* dependency-down
apiVersion: apps/v1
kind: Deployment
metadata: {name: sessions}
spec:
  selector: {matchLabels: {app: sessions}}
  template:
    metadata: {labels: {app: sessions}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: [shop, dial, "-to=accounts:8080", -serve]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
