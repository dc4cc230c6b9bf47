# Names that do not resolve, though cluster DNS is up.
apiVersion: v1
kind: Namespace
metadata: {name: dns-billing}
---
apiVersion: v1
kind: Service
metadata: {name: invoices, namespace: dns-billing}
spec: {selector: {app: invoices}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: orders, namespace: dns}
spec: {selector: {app: orders}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: orders, namespace: dns, labels: {app: orders}}
spec:
  nodeName: node6
  containers: [{name: app, image: "lab/program:1", command: [shop, serve]}]
---
# silent: dns/spelled dns-failure
apiVersion: v1
kind: Pod
metadata: {name: spelled, namespace: dns, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, connect, orders, "8080"]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: dns/mistyped dns-failure names=orders
# silent: dns/mistyped dependency-down
apiVersion: v1
kind: Pod
metadata: {name: mistyped, namespace: dns}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [node, /app/shop.js, connect, order, "8080"]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: dns/unqualified dns-failure names=invoices.dns-billing
apiVersion: v1
kind: Pod
metadata: {name: unqualified, namespace: dns}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, connect, invoices, "8080"]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# It forgets DNS. The steps enforce it with a packet filter rule.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: orders-only, namespace: dns}
spec:
  podSelector: {matchLabels: {app: walled}}
  policyTypes: [Egress]
  egress: [{to: [{podSelector: {matchLabels: {app: orders}}}]}]
---
# want: dns/walled network-policy-blocks names=orders-only names=53
apiVersion: v1
kind: Pod
metadata: {name: walled, namespace: dns, labels: {app: walled, apply: late}}
spec:
  nodeName: node6
  dnsConfig: {options: [{name: timeout, value: "1"}, {name: attempts, value: "1"}]}
  containers: [{name: app, image: "lab/program:1", command: [shop, dial, "-to=orders:8080"]}]
