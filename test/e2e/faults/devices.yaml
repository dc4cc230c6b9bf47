# A DRA driver that is removed from node5, and stays on node1. The pods go through
# the scheduler, since only it allocates a claim.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec: {}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: driver-node1}
spec:
  nodeName: node1
  volumes: [{name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}]
  containers:
    - name: driver
      image: lab/program:1
      command: [shop, dra, --name=gpu.example.com]
      volumeMounts: [{name: registry, mountPath: /var/lib/kubelet/plugins_registry}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpus-node1, labels: {apply: late}}
spec:
  driver: gpu.example.com
  nodeName: node1
  pool: {name: node1, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0}]
---
apiVersion: v1
kind: Pod
metadata: {name: driver-node5}
spec:
  nodeName: node5
  volumes: [{name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}]
  containers:
    - name: driver
      image: lab/program:1
      command: [shop, dra, --name=gpu.example.com]
      volumeMounts: [{name: registry, mountPath: /var/lib/kubelet/plugins_registry}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpus-node5, labels: {apply: late}}
spec:
  driver: gpu.example.com
  nodeName: node5
  pool: {name: node5, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0}]
---
# want: devices/trainer device-release-stuck confidence=confirmed stage=network force=unsafe names=gpu.example.com names=node5
# node: devices/trainer device-release-stuck confidence=confirmed names=gpu.example.com
# silent: devices/trainer network-teardown-failing
apiVersion: v1
kind: Pod
metadata: {name: trainer, labels: {apply: late}}
spec:
  nodeSelector: {kubernetes.io/hostname: node5}
  tolerations: [{key: lab/reserved, value: node5}]
  terminationGracePeriodSeconds: 2
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], resources: {claims: [{name: gpu}]}}]
---
# It stops at the same stage, with a claim, because its sandbox cannot be removed.
# want: devices/unplugged network-teardown-failing confidence=likely|confirmed stage=network event=FailedKillPod
# silent: devices/unplugged device-release-stuck
apiVersion: v1
kind: Pod
metadata: {name: unplugged, labels: {apply: late}}
spec:
  nodeSelector: {kubernetes.io/hostname: node1}
  tolerations: [{key: lab/reserved, value: node1}]
  terminationGracePeriodSeconds: 2
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], resources: {claims: [{name: gpu}]}}]
