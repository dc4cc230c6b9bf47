# The commonest ways in which a deleted pod never goes away.
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: term}
stringData: {key: sample}
---
# PID 1 has no SIGTERM handler and the grace period is a day.
# want: term/t01 sigterm-ignored stage=grace severity=warning force=unsafe
# node: term/t01 sigterm-ignored confidence=confirmed severity=warning force=unsafe
# silent: term/t01 prestop-stuck
apiVersion: v1
kind: Pod
metadata: {name: t01, namespace: term, labels: {set: core}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 86400
  containers: [{name: app, image: "lab/busybox:1", command: [sh, -c, "sleep 1d; true"]}]
---
# preStop never returns.
# want: term/t02 prestop-stuck stage=grace severity=warning force=unsafe names=/tmp/drained
# node: term/t02 prestop-stuck confidence=confirmed severity=warning force=unsafe names=/tmp/drained
# silent: term/t02 sigterm-ignored
apiVersion: v1
kind: Pod
metadata: {name: t02, namespace: term, labels: {set: core}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 86400
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      lifecycle: {preStop: {exec: {command: [sh, -c, "until [ -e /tmp/drained ]; do sleep 5; done"]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: backup-operator, namespace: term}
spec:
  replicas: 0
  selector: {matchLabels: {app: backup-operator}}
  template:
    metadata: {labels: {app: backup-operator}}
    spec:
      containers: [{name: manager, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Finalizer set by backup-operator, which is scaled to zero.
# want: term/t03 finalizer-controller-down stage=finalizers force=useless names=backup.example.com/snapshot names=backup-operator
# silent: term/t03 finalizer-orphaned
# silent: term/t03 finalizer-pending
# silent: term/t03 webhook-unreachable
apiVersion: v1
kind: Pod
metadata: {name: t03, namespace: term, labels: {set: core, demo: "yes"}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# A dead webhook stops the Job controller from removing its finalizer.
# want: term/t04-* webhook-unreachable stage=finalizers force=useless names=pods.policy.example.com omits=harmless
# deep: term/t04-* webhook-unreachable confidence=confirmed names=pods.policy.example.com omits=harmless
apiVersion: batch/v1
kind: Job
metadata: {name: t04, namespace: term, labels: {set: core, demo: "yes"}}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {guarded: webhook, set: core, demo: "yes"}}
    spec:
      nodeName: node1
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# An admission policy stops the Job controller from removing its finalizer.
# want: term/t05-* admission-denied stage=finalizers force=useless names=require-team omits=harmless
# deep: term/t05-* admission-denied confidence=confirmed names="every pod needs a team label"
apiVersion: batch/v1
kind: Job
metadata: {name: t05, namespace: term, labels: {set: core}}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {guarded: policy, set: core}}
    spec:
      nodeName: node1
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# A host process holds a file of the Secret volume open, so it cannot be unmounted.
# want: term/t06 volume-teardown-stuck stage=volumes force=unsafe names=keys
# node: term/t06 volume-busy confidence=confirmed force=unsafe names=keys names=(sleep)
# silent: term/t06 kill-failing
# silent: term/t06 volume-stray-mount
# silent: term/t06 within-grace
apiVersion: v1
kind: Pod
metadata: {name: t06, namespace: term, labels: {set: core, demo: "yes"}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: keys, secret: {secretName: keys}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: keys, mountPath: /keys}]}]
---
# A stray mount inside the emptyDir blocks its removal.
# want: term/t07 volume-teardown-stuck stage=volumes force=unsafe names=scratch
# node: term/t07 volume-stray-mount confidence=confirmed force=unsafe names=scratch/fuse
# silent: term/t07 network-teardown-failing
# silent: term/t07 volume-busy
apiVersion: v1
kind: Pod
metadata: {name: t07, namespace: term, labels: {set: core}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  volumes: [{name: scratch, emptyDir: {}}]
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d], volumeMounts: [{name: scratch, mountPath: /scratch}]}]
---
# The pod's cgroup is frozen, so SIGKILL has no effect.
# want: term/t08 kill-failing stage=kill force=unsafe
# node: term/t08 cgroup-frozen confidence=confirmed force=unsafe names=freezer/kubepods/besteffort/pod
# silent: term/t08 sigterm-ignored
# silent: term/t08 process-uninterruptible
# silent: term/t08 runtime-hung
apiVersion: v1
kind: Pod
metadata: {name: t08, namespace: term, labels: {set: core, demo: "yes"}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# The container's runtime shim is stopped.
# want: term/t09 kill-failing stage=kill force=unsafe
# node: term/t09 runtime-hung confidence=confirmed force=unsafe names=containerd-shim
# silent: term/t09 node-unreachable
# silent: term/t09 cgroup-frozen
# silent: term/t09 signal-denied
apiVersion: v1
kind: Pod
metadata: {name: t09, namespace: term, labels: {set: core}}
spec:
  nodeName: node1
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Finalizer with no controller; the Deployment's foreground deletion waits for it.
# want: term/t10-* finalizer-orphaned stage=finalizers force=useless names=gone.example.com/cleanup
# want: term/deployment/t10 waiting-for-dependents confidence=confirmed under=finalizer-orphaned
# want: term/replicaset/t10-* waiting-for-dependents confidence=confirmed under=finalizer-orphaned
# silent: term/t10-* finalizer-controller-down
apiVersion: apps/v1
kind: Deployment
metadata: {name: t10, namespace: term, labels: {set: core, demo: "yes"}}
spec:
  selector: {matchLabels: {app: t10}}
  template:
    metadata:
      labels: {app: t10, set: core, demo: "yes"}
      finalizers: [gone.example.com/cleanup]
    spec:
      nodeName: node1
      terminationGracePeriodSeconds: 2
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Node2 is partitioned and the writer still runs: forcing would start a second one.
# want: term/t11-0 node-unreachable confidence=confirmed stage=kill force=unsafe culprit=node/node2 names=out-of-service
# silent: term/t11-0 kill-failing
# silent: term/t11-0 node-gone
# silent: term/statefulset/t11 waiting-for-dependents
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: t11, namespace: term, labels: {set: core, demo: "yes"}}
spec:
  selector: {matchLabels: {app: t11}}
  template:
    metadata: {labels: {app: t11, set: core, demo: "yes"}}
    spec:
      terminationGracePeriodSeconds: 2
      tolerations: [{key: lab/reserved, value: node2}]
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node2]}]}}
      volumes: [{name: data, hostPath: {path: /var/tmp/k8s-lab/disk, type: DirectoryOrCreate}}]
      containers:
        - name: db
          image: lab/busybox:1
          command: [sh, -c, 'while :; do echo "$(date +%s) $NODE" >>/data/writes; sleep 1; done']
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: v1
kind: Service
metadata: {name: policy-engine, namespace: term}
spec: {selector: {app: policy-engine}, ports: [{port: 443}]}
---
# `harmless` matches the same pods and blocks nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: policy-engine, labels: {apply: late}}
webhooks:
  - name: harmless.policy.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: term}}
    clientConfig: {service: {namespace: term, name: policy-engine}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]
  - name: pods.policy.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    objectSelector: {matchLabels: {guarded: webhook}}
    clientConfig: {service: {namespace: term, name: policy-engine}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: require-team, labels: {apply: late}}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {guarded: policy}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]
  validations: [{expression: "'team' in object.metadata.labels", message: every pod needs a team label}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: require-team, labels: {apply: late}}
spec: {policyName: require-team, validationActions: [Deny]}
