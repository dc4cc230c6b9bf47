# Programs that cannot reach what they depend on.
apiVersion: v1
kind: Service
metadata: {name: cache}
spec: {selector: {app: redis-cache}, ports: [{port: 6379, targetPort: 8080}]}
---
# Service cache selects app=redis-cache, which this pod is not.
apiVersion: v1
kind: Pod
metadata: {name: redis, labels: {app: redis}}
spec:
  containers: [{name: app, image: "lab/program:1", command: [shop, serve]}]
---
# want: network/no-backend dependency-down culprit=service/cache names=redis-cache
# silent: network/no-backend network-policy-blocks
apiVersion: v1
kind: Pod
metadata: {name: no-backend, labels: {apply: late}}
spec:
  containers: [{name: app, image: "lab/program:1", command: [shop, dial, "-to=$(CACHE_SERVICE_HOST):6379"]}]
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec: {selector: {app: ledger}, ports: [{port: 80, targetPort: 8080}]}
---
# On another node than its clients, so that their packets are routed and filtered.
apiVersion: v1
kind: Pod
metadata: {name: ledger, labels: {app: ledger}}
spec:
  nodeName: node3
  containers: [{name: app, image: "lab/program:1", command: [shop, serve]}]
---
# The steps enforce it with packet filter rules.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: accountants-only}
spec:
  podSelector: {matchLabels: {app: ledger}}
  ingress: [{from: [{podSelector: {matchLabels: {role: accountant}}}], ports: [{port: 8080}]}]
---
# silent: network/accountant network-policy-blocks
apiVersion: v1
kind: Pod
metadata: {name: accountant, labels: {role: accountant}}
spec:
  containers: [{name: app, image: "lab/program:1", command: [shop, dial, "-to=$(LEDGER_SERVICE_HOST):80", -retry]}]
---
# want: network/outsider network-policy-blocks names=accountants-only names=8080
# silent: network/outsider dependency-down
apiVersion: v1
kind: Pod
metadata: {name: outsider, labels: {apply: late}}
spec:
  containers: [{name: app, image: "lab/program:1", command: [shop, dial, "-to=$(LEDGER_SERVICE_HOST):80"]}]
