# Every value here that starts with "pLanted" must stay out of reports and snapshots.
apiVersion: v1
kind: Secret
metadata: {name: credentials}
stringData:
  signing-key: pLantedSigningKey91
  token: pLantedBearer7f3a9c1e5b2d4680aa
  url: postgres://shop:pLantedUrlPassword@db.example.com:5432/shop
---
# Prints its settings, as careless programs do, and then fails.
# want: secrets/chatty app-error names="nil map"
apiVersion: v1
kind: Pod
metadata: {name: chatty}
spec:
  containers:
    - name: app
      image: lab/program:1
      command: [sh, -c, 'echo "using $DATABASE_URL"; echo "Authorization: Bearer $TOKEN"; exec shop panic']
      terminationMessagePolicy: FallbackToLogsOnError
      env:
        - {name: ADMIN_PASSWORD, value: pLantedLiteralPassword}
        - {name: BROKER, value: "amqp://shop:pLantedBrokerPassword@broker.example.com"}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: credentials, key: token}}}
        - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: credentials, key: url}}}
---
# The Secret has to be read to find the key that was meant.
# want: secrets/wrong-key config-missing confidence=confirmed names=signing_key names=signing-key
apiVersion: v1
kind: Pod
metadata: {name: wrong-key}
spec:
  containers:
    - name: app
      image: lab/busybox:1
      command: [sleep, 1d]
      env: [{name: KEY, valueFrom: {secretKeyRef: {name: credentials, key: signing_key}}}]
