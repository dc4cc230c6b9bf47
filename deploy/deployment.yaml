apiVersion: apps/v1
kind: Deployment
metadata:
  name: podcause
  labels:
    app.kubernetes.io/name: podcause
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: podcause
  template:
    metadata:
      labels:
        app.kubernetes.io/name: podcause
    spec:
      serviceAccountName: podcause
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: podcause
          # No image is published. Build the Dockerfile, and name yours in an overlay.
          image: podcause:dev
          args: [watch, --all-namespaces, --output=json, --listen=:8080]
          env:
            - name: GOMEMLIMIT
              value: 900MiB
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            # Enough for 25,000 broken pods at once.
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
