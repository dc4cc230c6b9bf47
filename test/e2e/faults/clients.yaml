# Clients of servers that are up, and reject them.
apiVersion: v1
kind: Secret
metadata: {name: stale-login}
stringData: {password: former-password}
---
apiVersion: v1
kind: Secret
metadata: {name: fresh-login}
stringData: {password: current-password}
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec: {selector: {app: postgres}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Pod
metadata: {name: postgres, labels: {app: postgres}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [/opt/postgresql/bin/postgres, -D, /var/lib/postgresql/data, -h, "*", -k, /tmp, -F, --shared-buffers=2MB, --autovacuum=off]
      securityContext: {runAsUser: 65534}
      ports: [{containerPort: 5432}]
      startupProbe: {exec: {command: [/opt/postgresql/bin/pg_isready, -h, /tmp]}, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 60}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec: {selector: {app: redis}, ports: [{port: 6379}]}
---
apiVersion: v1
kind: Pod
metadata: {name: redis, labels: {app: redis}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [redis-server, --save, "", --requirepass, $(PASSWORD)]
      env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: fresh-login, key: password}}}]
      ports: [{containerPort: 6379}]
      readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 5, timeoutSeconds: 10}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: clients/psql-password credentials-rejected names=postgres names=shop names=stale-login
# silent: clients/psql-password dependency-down
# silent: clients/psql-password tls-failure
apiVersion: v1
kind: Pod
metadata: {name: psql-password, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [/opt/postgresql/bin/psql, "host=postgres user=shop dbname=postgres sslmode=disable", -c, select 1]
      env: [{name: PGPASSWORD, valueFrom: {secretKeyRef: {name: stale-login, key: password}}}]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# Logs in, and asks for a database that nobody made.
# want: clients/psql-database app-error names=invoices
# silent: clients/psql-database credentials-rejected
apiVersion: v1
kind: Pod
metadata: {name: psql-database, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [/opt/postgresql/bin/psql, "host=postgres user=shop dbname=invoices sslmode=disable", -c, select 1]
      env: [{name: PGPASSWORD, valueFrom: {secretKeyRef: {name: fresh-login, key: password}}}]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: clients/redis-password credentials-rejected names=redis names=stale-login
apiVersion: v1
kind: Pod
metadata: {name: redis-password, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [node, /app/shop.js, login, redis]
      env: [{name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: stale-login, key: password}}}]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: clients/other-port dependency-wrong-port confidence=likely|confirmed names=6380 names=6379
# silent: clients/other-port dependency-down
apiVersion: v1
kind: Pod
metadata: {name: other-port, labels: {apply: late}}
spec:
  nodeName: node6
  containers: [{name: app, image: "lab/program:1", command: [shop, dial, "-to=redis:6380"]}]
---
# want: clients/loopback dependency-wrong-port names=6379
apiVersion: v1
kind: Pod
metadata: {name: loopback, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [node, /app/shop.js, connect, 127.0.0.1, "6379"]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# Has not been given the cluster's certificate authority.
# want: clients/untrusting tls-failure names=trust
apiVersion: v1
kind: Pod
metadata: {name: untrusting, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [node, /app/shop.js, fetch, "https://kubernetes.default.svc/version"]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# The API server's certificate has only the longer name.
# want: clients/short-name tls-failure names=kubernetes.default
apiVersion: v1
kind: Pod
metadata: {name: short-name, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, handshake, kubernetes.default]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# silent: clients/full-name tls-failure
apiVersion: v1
kind: Pod
metadata: {name: full-name, labels: {apply: late}}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, handshake, kubernetes.default.svc]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
