# Pods that a scan would still wait for. The test names them as soon as they reach these states.
# want: named/migrating starting severity=info names=migrate names=applying
apiVersion: v1
kind: Pod
metadata: {name: migrating}
spec:
  nodeName: node6
  terminationGracePeriodSeconds: 1
  initContainers: [{name: migrate, image: "lab/busybox:1", command: [sh, -c, 'echo applying migration 7; sleep 1d']}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# want: named/warming starting severity=info names="startup probe" names=refused
# silent: named/warming never-ready
apiVersion: v1
kind: Pod
metadata: {name: warming}
spec:
  nodeName: node6
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 2, failureThreshold: 1000}
      readinessProbe: {tcpSocket: {port: 8080}}
---
# want: named/erring never-ready names=500
# silent: named/erring starting
apiVersion: v1
kind: Pod
metadata: {name: erring}
spec:
  nodeName: node6
  containers:
    - name: app
      image: lab/program:1
      command: [shop, serve, -healthy-for=1ns]
      readinessProbe: {httpGet: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
---
# It has crashed only once, and is not ready since.
# want: named/relapsed app-error names="nil map"
# silent: named/relapsed starting
apiVersion: v1
kind: Pod
metadata: {name: relapsed}
spec:
  nodeName: node6
  terminationGracePeriodSeconds: 1
  volumes: [{name: files, emptyDir: {}}]
  containers:
    - name: app
      image: lab/program:1
      command: [sh, -c, 'mkdir /data/once && exec shop panic; sleep 1d']
      volumeMounts: [{name: files, mountPath: /data}]
      startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 10, failureThreshold: 1000}
---
# One container has failed for good, and the other drains after the pod's deletion.
# want: named/leaving within-grace stage=grace severity=info
# want: named/leaving app-error|undetermined container=app severity=warning
apiVersion: v1
kind: Pod
metadata: {name: leaving}
spec:
  nodeName: node6
  restartPolicy: Never
  terminationGracePeriodSeconds: 600
  containers:
    - {name: app, image: "lab/program:1", command: [shop, panic]}
    - {name: proxy, image: "lab/program:1", command: [shop, serve], lifecycle: {preStop: {exec: {command: [sleep, "500"]}}}}
