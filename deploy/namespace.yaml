apiVersion: v1
kind: Namespace
metadata:
  name: podcause
  labels:
    pod-security.kubernetes.io/enforce: restricted
