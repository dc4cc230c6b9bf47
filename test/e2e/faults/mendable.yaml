# Deployments whose fix is mechanical. Each `run` picks the printed command that must make one Ready.
# It is Ready between kills, so only staying Ready counts.
# want: mendable/probe-port-* probe-misconfigured names=8081 names=8080 event=Killing run=livenessProbe
apiVersion: apps/v1
kind: Deployment
metadata: {name: probe-port}
spec:
  minReadySeconds: 25
  selector: {matchLabels: {app: probe-port}}
  template:
    metadata: {labels: {app: probe-port}}
    spec:
      nodeName: node6
      terminationGracePeriodSeconds: 2
      containers:
        - name: app
          image: lab/program:1
          command: [shop, serve]
          ports: [{containerPort: 8080}]
          livenessProbe: {tcpSocket: {port: 8081}, initialDelaySeconds: 3, periodSeconds: 2, timeoutSeconds: 10}
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {log_level: info}
---
# want: mendable/key-name-* config-missing confidence=confirmed names=LOG_LEVEL run=log_level warns=Helm
apiVersion: apps/v1
kind: Deployment
metadata:
  name: key-name
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: mendable}
spec:
  selector: {matchLabels: {app: key-name}}
  template:
    metadata: {labels: {app: key-name}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: [shop, serve]
          env: [{name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: LOG_LEVEL}}}]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# want: mendable/limit-unit-* memory-limit-invalid confidence=confirmed names=128m run=128Mi
# silent: mendable/limit-unit-* sandbox-failing
apiVersion: apps/v1
kind: Deployment
metadata: {name: limit-unit}
spec:
  selector: {matchLabels: {app: limit-unit}}
  template:
    metadata: {labels: {app: limit-unit}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: [shop, serve]
          resources: {limits: {memory: 128m}}
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# want: mendable/one-word-* command-not-found confidence=likely|confirmed run=command
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-word}
spec:
  selector: {matchLabels: {app: one-word}}
  template:
    metadata: {labels: {app: one-word}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: ["shop serve"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: lister}
---
# want: mendable/no-role-* rbac-denied confidence=likely|confirmed names=lister names=list names=pods run=role
# silent: mendable/no-role-* permission-denied
# silent: mendable/no-role-* credentials-rejected
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-role}
spec:
  selector: {matchLabels: {app: no-role}}
  template:
    metadata: {labels: {app: no-role}}
    spec:
      nodeName: node6
      serviceAccountName: lister
      containers:
        - name: app
          image: lab/program:1
          command: [shop, census]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# want: mendable/slow-start-* probe-too-early event=Killing run=startupProbe
apiVersion: apps/v1
kind: Deployment
metadata: {name: slow-start}
spec:
  selector: {matchLabels: {app: slow-start}}
  template:
    metadata: {labels: {app: slow-start}}
    spec:
      nodeName: node6
      terminationGracePeriodSeconds: 2
      containers:
        - name: app
          image: lab/program:1
          command: [sh, -c, 'sleep 20; exec shop serve']
          ports: [{containerPort: 8080}]
          livenessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# It puts CACHE_PORT=tcp://... into every later pod.
apiVersion: v1
kind: Service
metadata: {name: cache}
spec: {selector: {app: cache}, ports: [{port: 6379}]}
---
# want: mendable/service-link-* service-link-collision confidence=likely|confirmed names=CACHE_PORT run=enableServiceLinks
# silent: mendable/service-link-* env-missing
apiVersion: apps/v1
kind: Deployment
metadata: {name: service-link, labels: {apply: late}}
spec:
  selector: {matchLabels: {app: service-link}}
  template:
    metadata: {labels: {app: service-link}}
    spec:
      nodeName: node6
      volumes: [{name: usr, hostPath: {path: /usr}}]
      containers:
        - name: app
          image: lab/debian:1
          command: [python3, /app/shop.py, cache]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
          volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
apiVersion: v1
kind: Service
metadata: {name: orders}
spec: {selector: {app: orders}, ports: [{port: 80, targetPort: 9090}]}
---
apiVersion: v1
kind: Pod
metadata: {name: orders, labels: {app: orders}}
spec:
  nodeName: node6
  containers:
    - name: app
      image: lab/program:1
      command: [shop, serve]
      ports: [{containerPort: 8080}]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# want: mendable/target-port-* dependency-wrong-port names=9090 names=8080 run=targetPort
# silent: mendable/target-port-* dependency-down
apiVersion: apps/v1
kind: Deployment
metadata: {name: target-port, labels: {apply: late}}
spec:
  selector: {matchLabels: {app: target-port}}
  template:
    metadata: {labels: {app: target-port}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: [shop, dial, "-to=$(ORDERS_SERVICE_HOST):80", -serve]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# The steps roll out a revision that renames the variable. The pod of this one keeps serving.
# want: mendable/renamed-* env-missing confidence=likely|confirmed count=1 await=some names=SECRET_KEY_BASE names=SECRET_KEYBASE run="rollout undo"
apiVersion: apps/v1
kind: Deployment
metadata: {name: renamed}
spec:
  selector: {matchLabels: {app: renamed}}
  template:
    metadata: {labels: {app: renamed}}
    spec:
      nodeName: node6
      terminationGracePeriodSeconds: 2
      volumes: [{name: usr, hostPath: {path: /usr}}]
      containers:
        - name: app
          image: lab/debian:1
          command: [python3, /app/shop.py, sign]
          env: [{name: SECRET_KEY_BASE, value: lab-only}]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
          volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
