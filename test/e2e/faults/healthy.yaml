# Pods that look like faults and are healthy.
# silent: healthy/optional config-missing
# silent: healthy/optional image-pull-failed
apiVersion: v1
kind: Pod
metadata: {name: optional}
spec:
  volumes: [{name: files, secret: {secretName: absent, optional: true}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      volumeMounts: [{name: files, mountPath: /extra}]
      envFrom: [{configMapRef: {name: absent, optional: true}}]
---
# silent: healthy/hardened read-only-filesystem
# silent: healthy/hardened poststart-failed
apiVersion: v1
kind: Pod
metadata: {name: hardened}
spec:
  volumes: [{name: files, emptyDir: {}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'mkdir /cache || mkdir /data/cache; sleep 1d']
      volumeMounts: [{name: files, mountPath: /data}]
      securityContext: {readOnlyRootFilesystem: true}
      lifecycle: {postStart: {exec: {command: [touch, /data/started]}}}
---
# Finds its port taken, and takes another.
# silent: healthy/two-ports port-in-use
apiVersion: v1
kind: Pod
metadata: {name: two-ports}
spec:
  containers:
    - {name: proxy, image: "lab/busybox:1", command: [httpd, -f, -p, "8080"]}
    - {name: app, image: "lab/busybox:1", command: [sh, -c, 'sleep 2; httpd -f -p 8080 || httpd -f -p 8081']}
---
# Its startup probe fails for a while, within its budget.
# silent: healthy/slow-starter probe-too-early
# silent: healthy/slow-starter probe-failing
apiVersion: v1
kind: Pod
metadata: {name: slow-starter}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'sleep 15; exec httpd -f -p 8080']
      startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, failureThreshold: 60}
---
# Failed once, and has been up since.
# silent: healthy/recovered app-error
apiVersion: v1
kind: Pod
metadata: {name: recovered}
spec:
  volumes: [{name: files, emptyDir: {}}]
  containers:
    - name: app
      image: lab/program:1
      command: [sh, -c, 'mkdir /data/once && exec shop panic; touch /tmp/up; sleep 1d']
      volumeMounts: [{name: files, mountPath: /data}]
      startupProbe: {exec: {command: [cat, /tmp/up]}, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 60}
