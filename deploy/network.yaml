apiVersion: v1
kind: Service
metadata:
  name: podcause
  labels:
    app.kubernetes.io/name: podcause
spec:
  selector:
    app.kubernetes.io/name: podcause
  # It must be scraped while it is not ready, too: that is an alert.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 8080
      targetPort: http
---
# The report quotes logs from every namespace, and the port asks for no login.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: podcause
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: podcause
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: http
