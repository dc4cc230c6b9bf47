apiVersion: v1
kind: ServiceAccount
metadata:
  name: podcause
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podcause
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podcause-read
subjects:
  - kind: ServiceAccount
    name: podcause
    namespace: podcause
