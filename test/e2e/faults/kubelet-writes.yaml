# Dead webhooks on the kubelet's own writes, and rules that match and block nothing.
apiVersion: v1
kind: Service
metadata: {name: retired}
spec: {selector: {app: retired}, ports: [{port: 443, targetPort: 8443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: final-delete, labels: {apply: late}}
webhooks:
  - name: final-delete.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {guarded: final-delete}}
    clientConfig: {service: {namespace: kubelet-writes, name: retired, path: /}, caBundle: "${CA_BUNDLE}"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]
---
# An eviction skips DELETE webhooks; the kubelet's final delete does not.
# want: kubelet-writes/undeletable webhook-unreachable stage=volumes names=final-delete.example.com
# deep: kubelet-writes/undeletable webhook-unreachable confidence=confirmed names=final-delete.example.com
apiVersion: v1
kind: Pod
metadata: {name: undeletable, labels: {guarded: final-delete}}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: status-audit, labels: {apply: late}}
webhooks:
  - name: status-audit.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {guarded: status-audit}}
    clientConfig: {service: {namespace: kubelet-writes, name: retired, path: /}, caBundle: "${CA_BUNDLE}"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/status]}]
---
# Its container has stopped, and the kubelet cannot say so.
# want: kubelet-writes/unreported webhook-unreachable stage=kill names=status-audit.example.com
# deep: kubelet-writes/unreported webhook-unreachable confidence=confirmed names=status-audit.example.com
# silent: kubelet-writes/unreported kill-failing
apiVersion: v1
kind: Pod
metadata: {name: unreported, labels: {guarded: status-audit}}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: require-owner}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {guarded: require-owner}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [pods]}]
  validations: [{expression: "'owner' in oldObject.metadata.labels", message: every pod needs an owner label}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: require-owner}
spec: {policyName: require-owner, validationActions: [Deny]}
---
# The policy matches it and passes.
# want: kubelet-writes/compliant finalizer-orphaned stage=finalizers omits=require-owner
# deep: kubelet-writes/compliant finalizer-orphaned omits=require-owner
# silent: kubelet-writes/compliant admission-denied
apiVersion: v1
kind: Pod
metadata: {name: compliant, labels: {guarded: require-owner, owner: shop}, finalizers: [legacy.example.com/unregister]}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
