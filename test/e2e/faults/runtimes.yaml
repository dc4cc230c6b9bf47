# Programs that fail because of their runtime, their image or the kernel.
# want: runtimes/java-heap heap-exhausted confidence=likely|confirmed names=Xmx16m
# silent: runtimes/java-heap oom-killed
# silent: runtimes/java-heap memory-limit-invalid
apiVersion: v1
kind: Pod
metadata: {name: java-heap}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [java, -Xmx16m, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", -cp, /app, Catalogue]
      resources: {limits: {memory: 256Mi}}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# The kernel kills it long before its heap is full.
# want: runtimes/node-memory oom-killed confidence=confirmed names=64Mi
# silent: runtimes/node-memory heap-exhausted
apiVersion: v1
kind: Pod
metadata: {name: node-memory}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [node, --max-old-space-size=512, -e, 'const kept = []; for (;;) kept.push(Buffer.alloc(1 << 20, 1))']
      resources: {limits: {memory: 64Mi}}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: runtimes/python-module library-missing names=shop_pricing
apiVersion: v1
kind: Pod
metadata: {name: python-module}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, price]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: runtimes/node-module library-missing names=shop-templates
apiVersion: v1
kind: Pod
metadata: {name: node-module}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [node, /app/shop.js, render]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# nginx and its loader, in an image with none of its libraries.
# want: runtimes/shared-object library-missing names=libcrypt.so.1
# silent: runtimes/shared-object command-not-found
apiVersion: v1
kind: Pod
metadata: {name: shared-object}
spec:
  nodeName: node6
  volumes:
    - {name: nginx, hostPath: {path: /usr/sbin/nginx}}
    - {name: loader, hostPath: {path: /lib64/ld-linux-x86-64.so.2}}
  containers:
    - name: app
      image: lab/busybox:1
      command: [/nginx]
      volumeMounts: [{name: nginx, mountPath: /nginx, readOnly: true}, {name: loader, mountPath: /lib64/ld-linux-x86-64.so.2, readOnly: true}]
---
# Does without a module, and then cannot do without a variable.
# want: runtimes/optional-module env-missing confidence=likely|confirmed names=SECRET_KEY_BASE
# silent: runtimes/optional-module library-missing
apiVersion: v1
kind: Pod
metadata: {name: optional-module}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, sign]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: runtimes/arm64 wrong-architecture names=amd64
apiVersion: v1
kind: Pod
metadata: {name: arm64}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [/app/arm64-server]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data: {start.sh: "exec sleep 1d\n"}
---
# The kernel has the same words for a script with no first line.
# want: runtimes/no-shebang command-not-executable names=/scripts/start.sh
# silent: runtimes/no-shebang wrong-architecture
apiVersion: v1
kind: Pod
metadata: {name: no-shebang}
spec:
  nodeName: node6
  volumes: [{name: files, configMap: {name: scripts, defaultMode: 0755}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [/scripts/start.sh]
      volumeMounts: [{name: files, mountPath: /scripts}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: nginx}
data:
  low-port.conf: |
    daemon off;
    pid /tmp/nginx.pid;
    error_log stderr notice;
    events {}
    http { access_log off; server { listen 80; } }
  unready.conf: |
    daemon off;
    pid /tmp/nginx.pid;
    error_log stderr notice;
    events {}
    http { access_log off; server { listen 8080; return 503; } }
---
# want: runtimes/low-port permission-denied names=80 names=1000
# silent: runtimes/low-port port-in-use
apiVersion: v1
kind: Pod
metadata: {name: low-port}
spec:
  nodeName: node6
  volumes:
    - {name: usr, hostPath: {path: /usr}}
    - {name: conf, configMap: {name: nginx}}
  containers:
    - name: app
      image: lab/debian:1
      command: [/usr/sbin/nginx, -c, /etc/nginx/low-port.conf]
      securityContext: {runAsUser: 1000}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}, {name: conf, mountPath: /etc/nginx}]
---
# want: runtimes/foreign-file permission-denied names=/var/lib/shop.pid names=1000
# silent: runtimes/foreign-file read-only-filesystem
# silent: runtimes/foreign-file rbac-denied
apiVersion: v1
kind: Pod
metadata: {name: foreign-file}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, record, /var/lib/shop.pid]
      securityContext: {runAsUser: 1000}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: runtimes/root-image run-as-non-root stage=starting confidence=confirmed
# silent: runtimes/root-image config-missing
apiVersion: v1
kind: Pod
metadata: {name: root-image}
spec:
  nodeName: node6
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      securityContext: {runAsNonRoot: true}
---
# silent: runtimes/own-user run-as-non-root
# silent: runtimes/own-user permission-denied
# silent: runtimes/own-user never-ready
apiVersion: v1
kind: Pod
metadata: {name: own-user}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, record, /tmp/shop.pid]
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 10}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: runtimes/full-volume disk-full names=scratch
# silent: runtimes/full-volume node-limit-reached
apiVersion: v1
kind: Pod
metadata: {name: full-volume}
spec:
  nodeName: node6
  volumes:
    - {name: usr, hostPath: {path: /usr}}
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
  containers:
    - name: app
      image: lab/debian:1
      command: [python3, /app/shop.py, spool, /spool]
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}, {name: scratch, mountPath: /spool}]
---
# The limit that it lowers is its own user namespace's. The kernel's answer is ENOSPC, as for a full disk.
# want: runtimes/no-watches node-limit-reached names=max_user_watches
# silent: runtimes/no-watches disk-full
apiVersion: v1
kind: Pod
metadata: {name: no-watches}
spec:
  nodeName: node6
  volumes: [{name: usr, hostPath: {path: /usr}}]
  containers:
    - name: app
      image: lab/debian:1
      command: [unshare, --map-root-user, sh, -ec, 'echo 0 >/proc/sys/user/max_inotify_watches; exec node /app/shop.js watch /app']
      securityContext: {privileged: true}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
---
# want: runtimes/unavailable never-ready severity=warning names=503 event=Unhealthy await=unready
# silent: runtimes/unavailable probe-failing
apiVersion: v1
kind: Pod
metadata: {name: unavailable}
spec:
  nodeName: node6
  volumes:
    - {name: usr, hostPath: {path: /usr}}
    - {name: conf, configMap: {name: nginx}}
  containers:
    - name: app
      image: lab/debian:1
      command: [/usr/sbin/nginx, -c, /etc/nginx/unready.conf]
      readinessProbe: {httpGet: {path: /ready, port: 8080}, timeoutSeconds: 10}
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}, {name: conf, mountPath: /etc/nginx}]
---
# want: runtimes/unasked never-ready severity=warning names=8081 names=8080 event=Unhealthy await=unready
apiVersion: v1
kind: Pod
metadata: {name: unasked}
spec:
  nodeName: node6
  containers:
    - name: app
      image: lab/program:1
      command: [shop, serve]
      ports: [{containerPort: 8080}]
      readinessProbe: {httpGet: {path: /ready, port: 8081}, timeoutSeconds: 10}
