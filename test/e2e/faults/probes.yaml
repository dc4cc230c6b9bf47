# A probe that is right to kill.
# Healthy for twenty seconds of each run, and then its health check answers 500.
# want: probes/degrades probe-failing names=500 event=Killing
# silent: probes/degrades probe-too-early
# silent: probes/degrades probe-misconfigured
apiVersion: v1
kind: Pod
metadata: {name: degrades}
spec:
  terminationGracePeriodSeconds: 2
  containers:
    - name: app
      image: lab/program:1
      command: [shop, serve, -healthy-for=20s]
      ports: [{containerPort: 8080}]
      livenessProbe: {httpGet: {path: /healthz, port: 8080}, initialDelaySeconds: 3, periodSeconds: 2, timeoutSeconds: 5}
