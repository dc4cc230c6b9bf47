# Volumes that are held, or only seem to be, from other mount namespaces.
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {key: sample}
---
# A host process has the key open in a slave mount namespace, under another mount ID.
# Its command line has credentials, which start with "pLanted".
# want: holders/followed volume-teardown-stuck stage=volumes force=unsafe names=keys
# node: holders/followed volume-busy confidence=confirmed force=unsafe names=backup-agent omits=bystander omits=scanner
apiVersion: v1
kind: Pod
metadata: {name: followed}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: keys, secret: {secretName: keys}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: keys, mountPath: /keys}]}]
---
# A host process has a file open in a private copy of the mount, which blocks nothing. A stray mount does.
# want: holders/copied volume-teardown-stuck stage=volumes force=unsafe names=cache
# node: holders/copied volume-stray-mount confidence=confirmed names=cache/overflow omits=bystander
# silent: holders/copied volume-busy
apiVersion: v1
kind: Pod
metadata: {name: copied}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: cache, emptyDir: {medium: Memory}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: cache, mountPath: /cache}]}]
---
# Pod scanner has its key open.
# want: holders/scanned volume-teardown-stuck stage=volumes force=unsafe names=licence
# node: holders/scanned volume-busy confidence=confirmed force=unsafe culprit=pod/scanner names=holders/scanner omits=backup-agent
apiVersion: v1
kind: Pod
metadata: {name: scanned}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: licence, secret: {secretName: keys}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: licence, mountPath: /licence}]}]
---
# It sees every pod's volumes, and holds one. The holder is its PID 1, which a plain kill does not end.
# silent: holders/scanner volume-busy
apiVersion: v1
kind: Pod
metadata: {name: scanner}
spec:
  nodeName: node1
  restartPolicy: Never
  volumes: [{name: pods, hostPath: {path: /var/lib/kubelet/pods}}]
  containers:
    - name: app
      image: lab/busybox:1
      command:
        - sh
        - -c
        - |
          until key=$(ls /host/pods/*/volumes/*secret/licence/key 2>/dev/null); do sleep 1; done
          exec 3<"$key"
          echo scanning
          exec sleep 1d
      volumeMounts: [{name: pods, mountPath: /host/pods, mountPropagation: HostToContainer}]
