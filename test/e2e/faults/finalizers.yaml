# Finalizers whose controllers exist. The steps add each one under its controller's name.
apiVersion: v1
kind: ServiceAccount
metadata: {name: archive-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: archive-operator}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: archive-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: archive-operator}
subjects: [{kind: ServiceAccount, name: archive-operator, namespace: finalizers}]
---
# Runs, and will not let go until its upload succeeds.
apiVersion: apps/v1
kind: Deployment
metadata: {name: archive-operator}
spec:
  selector: {matchLabels: {app: archive-operator}}
  template:
    metadata: {labels: {app: archive-operator}}
    spec:
      serviceAccountName: archive-operator
      containers: [{name: app, image: "lab/program:1", command: [shop, operator, -finalizer=archive.example.com/upload, -upload-to=/archive]}]
---
# want: finalizers/unarchived finalizer-pending stage=finalizers force=useless names=archive.example.com/upload names=archive-operator
# silent: finalizers/unarchived finalizer-controller-down
apiVersion: v1
kind: Pod
metadata: {name: unarchived}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# Carries the same finalizer, and is not being deleted.
# silent: finalizers/kept finalizer-pending
apiVersion: v1
kind: Pod
metadata: {name: kept}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
# want: finalizers/billing-operator-* app-error names="nil map"
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing-operator}
spec:
  selector: {matchLabels: {app: billing-operator}}
  template:
    metadata: {labels: {app: billing-operator}}
    spec:
      containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
# want: finalizers/unbilled finalizer-controller-down stage=finalizers under=app-error culprit=deployment/billing-operator
apiVersion: v1
kind: Pod
metadata: {name: unbilled}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: license-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: license-operator}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: license-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: license-operator}
subjects: [{kind: ServiceAccount, name: license-operator, namespace: finalizers}]
---
# May read pods, and may not patch them.
apiVersion: apps/v1
kind: Deployment
metadata: {name: license-operator}
spec:
  selector: {matchLabels: {app: license-operator}}
  template:
    metadata: {labels: {app: license-operator}}
    spec:
      serviceAccountName: license-operator
      containers: [{name: app, image: "lab/program:1", command: [shop, operator, -finalizer=license.example.com/return]}]
---
# want: finalizers/licensed finalizer-controller-down stage=finalizers names=license-operator names=patch
# deep: finalizers/licensed finalizer-controller-down confidence=confirmed names=patch
apiVersion: v1
kind: Pod
metadata: {name: licensed}
spec:
  terminationGracePeriodSeconds: 2
  containers: [{name: app, image: "lab/busybox:1", command: [sleep, 1d]}]
