# Three hops over three namespaces: web needs api, which needs stock, which needs Redis.
apiVersion: v1
kind: Namespace
metadata: {name: chain-api}
---
apiVersion: v1
kind: Namespace
metadata: {name: chain-data}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: chain-api}
spec: {selector: {app: api}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: stock, namespace: chain-data}
spec: {clusterIP: 10.96.0.60, selector: {app: stock}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: redis, namespace: chain-data}
spec: {selector: {app: redis}, ports: [{port: 6379}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: redis-settings, namespace: chain-data}
data:
  redis.conf: |
    save ""
    maxmemory-policy allkeys-lur
---
# want: chain-data/redis-0 config-invalid names=redis-settings names=redis.conf
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: redis, namespace: chain-data, labels: {apply: late}}
spec:
  selector: {matchLabels: {app: redis}}
  template:
    metadata: {labels: {app: redis}}
    spec:
      nodeName: node6
      volumes:
        - {name: usr, hostPath: {path: /usr}}
        - {name: conf, configMap: {name: redis-settings}}
      containers:
        - name: app
          image: lab/debian:1
          command: [redis-server, /etc/redis/redis.conf]
          readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 5, timeoutSeconds: 10}
          volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}, {name: conf, mountPath: /etc/redis}]
---
# By an injected variable.
# want: chain-data/stock-* dependency-down under=config-invalid
# silent: chain-data/stock-* dependency-wrong-port
# silent: chain-data/stock-* service-link-collision
apiVersion: apps/v1
kind: Deployment
metadata: {name: stock, namespace: chain-data, labels: {apply: late}}
spec:
  selector: {matchLabels: {app: stock}}
  template:
    metadata: {labels: {app: stock}}
    spec:
      nodeName: node6
      containers:
        - name: app
          image: lab/program:1
          command: [shop, dial, "-to=$(REDIS_SERVICE_HOST):$(REDIS_SERVICE_PORT)", -serve]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
---
# By cluster IP.
# want: chain-api/api-* dependency-down under=config-invalid
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: chain-api, labels: {apply: late}}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      nodeName: node6
      volumes: [{name: usr, hostPath: {path: /usr}}]
      containers:
        - name: app
          image: lab/debian:1
          command: [python3, /app/shop.py, connect, 10.96.0.60, "8080"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
          volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# By DNS name.
# want: chain/web-* dependency-down under=config-invalid count=2
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: chain, labels: {apply: late}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeName: node6
      volumes: [{name: usr, hostPath: {path: /usr}}]
      containers:
        - name: app
          image: lab/debian:1
          command: [node, /app/shop.js, connect, api.chain-api.svc.cluster.local, "8080"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
          volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
