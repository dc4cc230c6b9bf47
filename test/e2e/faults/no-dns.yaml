# An outage: cluster DNS is scaled to zero.
apiVersion: v1
kind: Service
metadata: {name: orders}
spec: {selector: {app: orders}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: orders, labels: {app: orders}}
spec:
  nodeName: node6
  containers: [{name: app, image: "lab/program:1", command: [shop, serve]}]
---
# want: no-dns/client dns-failure names="cluster DNS is down" names=orders
# silent: no-dns/client dependency-down
apiVersion: v1
kind: Pod
metadata: {name: client, labels: {apply: late}}
spec:
  nodeName: node6
  dnsConfig: {options: [{name: timeout, value: "1"}, {name: attempts, value: "1"}]}
  containers: [{name: app, image: "lab/program:1", command: [shop, dial, "-to=orders:8080"]}]
