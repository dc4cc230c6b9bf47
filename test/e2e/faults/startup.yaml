# Programs that cannot start as they are configured.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-settings}
data:
  broken.json: |
    {
      "currency": "EUR",
      "workers": 4,,
      "region": "west"
    }
  sound.json: '{"currency": "EUR"}'
---
# want: startup/bad-config config-invalid confidence=likely|confirmed names=shop-settings names=broken.json
# silent: startup/bad-config config-missing
apiVersion: v1
kind: Pod
metadata: {name: bad-config}
spec:
  volumes: [{name: files, configMap: {name: shop-settings}}]
  containers:
    - name: app
      image: lab/program:1
      command: [shop, panic, -config=/etc/shop/broken.json]
      volumeMounts: [{name: files, mountPath: /etc/shop}]
---
# Names its file in the log, accepts it, and then fails for a reason of its own.
# want: startup/good-config app-error names="nil map" names=main.go
# silent: startup/good-config config-invalid
# silent: startup/good-config bad-arguments
apiVersion: v1
kind: Pod
metadata: {name: good-config}
spec:
  volumes: [{name: files, configMap: {name: shop-settings}}]
  containers:
    - name: app
      image: lab/program:1
      command: [shop, panic, -config=/etc/shop/sound.json]
      volumeMounts: [{name: files, mountPath: /etc/shop}]
---
# want: startup/go-flag bad-arguments confidence=likely|confirmed names=listen-port
apiVersion: v1
kind: Pod
metadata: {name: go-flag}
spec:
  containers: [{name: app, image: "lab/program:1", command: [shop, serve, --listen-port=8080]}]
---
# want: startup/getopt bad-arguments confidence=likely|confirmed names=recurse
apiVersion: v1
kind: Pod
metadata: {name: getopt}
spec:
  containers: [{name: app, image: "lab/busybox:1", command: [ls, --recurse, /tmp]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data:
  unix.sh: "#!/bin/sh\nexec sleep 1d\n"
  dos.sh: "#!/bin/sh\r\nexec sleep 1d\r\n"
---
# want: startup/no-exec-bit command-not-executable confidence=likely|confirmed names=/scripts/unix.sh
apiVersion: v1
kind: Pod
metadata: {name: no-exec-bit}
spec:
  volumes: [{name: files, configMap: {name: scripts, defaultMode: 0644}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [/scripts/unix.sh]
      volumeMounts: [{name: files, mountPath: /scripts}]
---
# The runtime says "no such file", of an interpreter named "/bin/sh\r".
# want: startup/crlf command-not-executable confidence=likely|confirmed names=/scripts/dos.sh names=CRLF
# silent: startup/crlf command-not-found
apiVersion: v1
kind: Pod
metadata: {name: crlf}
spec:
  volumes: [{name: files, configMap: {name: scripts, defaultMode: 0755}}]
  containers:
    - name: app
      image: lab/busybox:1
      command: [/scripts/dos.sh]
      volumeMounts: [{name: files, mountPath: /scripts}]
---
# want: startup/no-helper command-not-found names=envsubst
apiVersion: v1
kind: Pod
metadata: {name: no-helper}
spec:
  containers: [{name: app, image: "lab/busybox:1", command: [sh, -ec, 'envsubst </dev/null; sleep 1d']}]
---
# want: startup/sidecar app-error container=shipper role=sidecar names="nil map"
apiVersion: v1
kind: Pod
metadata: {name: sidecar}
spec:
  initContainers: [{name: shipper, image: "lab/program:1", restartPolicy: Always, command: [shop, panic, -after=3s]}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
