# Admission rules in the way of a deletion. What a webhook that answers would say
# only a dry run shows, so without one the Job's finalizer may be all there is to report.
apiVersion: v1
kind: Service
metadata: {name: gate}
spec: {selector: {app: gate}, ports: [{port: 443, targetPort: 8443}]}
---
apiVersion: v1
kind: Pod
metadata: {name: gate, labels: {app: gate}}
spec:
  containers:
    - name: app
      image: lab/program:1
      command: [shop, webhook]
      readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 2, timeoutSeconds: 10}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: freeze, labels: {apply: late}}
webhooks:
  - name: freeze.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {guarded: freeze}}
    clientConfig: {service: {namespace: admission, name: gate, path: /deny}, caBundle: "${CA_BUNDLE}"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]
---
# want: admission/denied-* admission-denied|finalizer-pending stage=finalizers
# deep: admission/denied-* admission-denied confidence=confirmed names=freeze.example.com names="change freeze"
# silent: admission/denied-* webhook-unreachable
# silent: admission/denied-* admission-mutates
apiVersion: batch/v1
kind: Job
metadata: {name: denied}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {guarded: freeze}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: inject, labels: {apply: late}}
webhooks:
  - name: inject.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {guarded: inject}}
    clientConfig: {service: {namespace: admission, name: gate, path: /inject}, caBundle: "${CA_BUNDLE}"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]
---
# A sidecar is injected on update too, which makes every update invalid.
# want: admission/injected-* admission-mutates|finalizer-pending stage=finalizers
# deep: admission/injected-* admission-mutates confidence=confirmed names=inject.example.com
# silent: admission/injected-* admission-denied
apiVersion: batch/v1
kind: Job
metadata: {name: injected}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {guarded: inject}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: restore, labels: {apply: late}}
webhooks:
  - name: restore.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {guarded: restore}}
    clientConfig: {service: {namespace: admission, name: gate, path: /restore}, caBundle: "${CA_BUNDLE}"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]
---
# The update succeeds, with the finalizer put back.
# want: admission/restored-* admission-mutates|finalizer-pending stage=finalizers
# deep: admission/restored-* admission-mutates confidence=confirmed names=restore.example.com
apiVersion: batch/v1
kind: Job
metadata: {name: restored}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {guarded: restore}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
