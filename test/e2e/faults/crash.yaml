# The commonest ways in which a pod never stays up.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: crash}
data: {log_level: info, database_url: "postgres://db:5432/shop"}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: crash}
spec: {clusterIP: 10.96.0.50, selector: {app: postgres}, ports: [{port: 5432}]}
---
# No long-running command: exits 0 under restartPolicy Always.
# want: crash/c01 exits-cleanly confidence=likely|confirmed stage=running severity=error
# silent: crash/c01 app-error
apiVersion: v1
kind: Pod
metadata: {name: c01, namespace: crash, labels: {set: core}}
spec:
  containers: [{name: app, image: "lab/busybox:1"}]
---
# Required variable API_TOKEN is not set; the DNS warning is noise.
# want: crash/c02 env-missing confidence=likely|confirmed names=API_TOKEN
# silent: crash/c02 dns-failure
apiVersion: v1
kind: Pod
metadata: {name: c02, namespace: crash, labels: {set: core}}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'echo "WARN telemetry off: lookup otel: no such host"; : "${API_TOKEN:?}"; sleep 1d']
---
# Memory limit too low.
# want: crash/c03 oom-killed confidence=confirmed names=32Mi
apiVersion: v1
kind: Pod
metadata: {name: c03, namespace: crash, labels: {set: core, demo: "yes"}}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'sleep 2; exec dd if=/dev/zero of=/dev/null bs=80M']
      resources: {limits: {memory: 32Mi}}
---
# ConfigMap key is spelled database_url.
# want: crash/c04 config-missing stage=starting confidence=confirmed names=DATABASE_URL names=database_url
# silent: crash/c04 env-missing
# silent: crash/c04 image-pull-failed
# silent: crash/c04 run-as-non-root
apiVersion: v1
kind: Pod
metadata: {name: c04, namespace: crash, labels: {set: core, demo: "yes"}}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      env: [{name: DB, valueFrom: {configMapKeyRef: {name: settings, key: DATABASE_URL}}}]
---
# Mounted Secret does not exist.
# want: crash/c05 config-missing confidence=confirmed stage=starting names=shop-tls event=FailedMount
apiVersion: v1
kind: Pod
metadata: {name: c05, namespace: crash, labels: {set: core}}
spec:
  volumes: [{name: tls, secret: {secretName: shop-tls}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: tls, mountPath: /tls}]}]
---
# Registry refuses connections.
# want: crash/c06 image-pull-failed confidence=confirmed stage=starting names=127.0.0.1:5000 names=refused
# silent: crash/c06 dependency-down
apiVersion: v1
kind: Pod
metadata: {name: c06, namespace: crash, labels: {set: core}}
spec:
  containers: [{name: app, image: "127.0.0.1:5000/shop:1.2"}]
---
# Init container migrate fails.
# want: crash/c07 app-error container=migrate role=init names="already exists"
# silent: crash/c07 undetermined
apiVersion: v1
kind: Pod
metadata: {name: c07, namespace: crash, labels: {set: core}}
spec:
  initContainers: [{name: migrate, image: "lab/busybox:1", command: [sh, -c, 'echo "ERROR: relation \"orders\" already exists" >&2; exit 3']}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Liveness probe asks port 8081, the app serves 8080; exit 137 is not an OOM.
# want: crash/c08 probe-misconfigured names=8081 names=8080 event=Killing
# silent: crash/c08 oom-killed
# silent: crash/c08 probe-too-early
# silent: crash/c08 poststart-failed
apiVersion: v1
kind: Pod
metadata: {name: c08, namespace: crash, labels: {set: core, demo: "yes"}}
spec:
  terminationGracePeriodSeconds: 2
  containers:
    - name: app
      image: lab/busybox:1
      command: [httpd, -f, -p, "8080"]
      ports: [{containerPort: 8080}]
      livenessProbe: {tcpSocket: {port: 8081}, periodSeconds: 2, failureThreshold: 2}
---
# Liveness probe kills a slow starter, which then exits 0.
# want: crash/c09 probe-too-early event=Killing
# silent: crash/c09 exits-cleanly
# silent: crash/c09 probe-misconfigured
# silent: crash/c09 probe-failing
apiVersion: v1
kind: Pod
metadata: {name: c09, namespace: crash, labels: {set: core}}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sh, -c, 'trap "echo shutting down; exit 0" TERM; echo warming cache; sleep 60 & wait; httpd -f -p 8080']
      ports: [{containerPort: 8080}]
      livenessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2, failureThreshold: 2}
---
# Service db has no endpoints because pod c11 crashes.
# want: crash/c10 dependency-down under=read-only-filesystem culprit=pod/c11 names=db
apiVersion: v1
kind: Pod
metadata: {name: c10, namespace: crash, labels: {set: core, demo: "yes"}}
spec:
  containers: [{name: app, image: "lab/busybox:1", command: [sh, -c, 'exec nc -w 2 "$DB_SERVICE_HOST" 5432']}]
---
# Writes to a read-only root file system.
# want: crash/c11 read-only-filesystem confidence=likely|confirmed names=/pgdata names=readOnlyRootFilesystem
apiVersion: v1
kind: Pod
metadata: {name: c11, namespace: crash, labels: {app: postgres, set: core, demo: "yes"}}
spec:
  containers:
    - name: postgres
      image: lab/busybox:1
      command: [sh, -ec, 'mkdir /pgdata; httpd -f -p 5432']
      securityContext: {readOnlyRootFilesystem: true}
      readinessProbe: {tcpSocket: {port: 5432}}
---
# Command and its arguments given as one word.
# want: crash/c12 command-not-found confidence=likely|confirmed names="httpd -f -p 8080"
# silent: crash/c12 command-not-executable
# silent: crash/c12 bad-arguments
apiVersion: v1
kind: Pod
metadata: {name: c12, namespace: crash, labels: {set: core}}
spec:
  containers: [{name: app, image: "lab/busybox:1", command: ["httpd -f -p 8080"]}]
---
# postStart hook fails.
# want: crash/c13 poststart-failed confidence=likely|confirmed names=/etc/register.conf event=FailedPostStartHook
apiVersion: v1
kind: Pod
metadata: {name: c13, namespace: crash, labels: {set: core}}
spec:
  terminationGracePeriodSeconds: 2
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      lifecycle: {postStart: {exec: {command: [cat, /etc/register.conf]}}}
---
# Two containers bind the same port.
# want: crash/c14 port-in-use container=app names=proxy names=8080
apiVersion: v1
kind: Pod
metadata: {name: c14, namespace: crash, labels: {set: core}}
spec:
  containers:
    - {name: proxy, image: "lab/busybox:1", command: [httpd, -f, -p, "8080"], ports: [{containerPort: 8080}]}
    - {name: app, image: "lab/busybox:1", command: [sh, -c, 'sleep 2; exec httpd -f -p 8080']}
---
# Healthy, though its log says error.
# silent: crash/ok1 dependency-down
apiVersion: v1
kind: Pod
metadata: {name: ok1, namespace: crash, labels: {set: core}}
spec:
  containers: [{name: app, image: "lab/busybox:1", command: [sh, -c, 'echo "error: connection refused, retrying"; sleep 1d']}]
---
# Ran to completion.
# silent: crash/ok2 exits-cleanly
apiVersion: v1
kind: Pod
metadata: {name: ok2, namespace: crash, labels: {set: core}}
spec:
  restartPolicy: Never
  containers: [{name: app, image: "lab/busybox:1", command: ["true"]}]
