# Ordinary shutdowns. They last under a minute, so each check begins them afresh.
apiVersion: v1
kind: Service
metadata: {name: storefront}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
# Evicted, and draining behind a Service.
# want: grace/web within-grace stage=grace severity=info names=storefront names=evict
# silent: grace/web prestop-stuck
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  terminationGracePeriodSeconds: 58
  containers:
    - name: app
      image: lab/busybox:1
      command: [httpd, -f, -p, "8080"]
      lifecycle: {preStop: {exec: {command: [sleep, "50"]}}}
---
# Finishes its work before it exits.
# want: grace/worker within-grace stage=grace severity=info
# silent: grace/worker sigterm-ignored
apiVersion: v1
kind: Pod
metadata: {name: worker}
spec:
  terminationGracePeriodSeconds: 58
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'trap "echo finishing the batch; sleep 55; exit 0" TERM; sleep 1d & wait']
