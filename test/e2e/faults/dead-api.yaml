# An outage: an aggregated API has lost its server, and this namespace is deleted.
# want: dead-api/namespace/dead-api apiservice-unavailable confidence=confirmed culprit=apiservice/v1beta1.gauges.example.com
# silent: dead-api/namespace/dead-api namespace-content-remains
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.gauges.example.com}
spec:
  group: gauges.example.com
  version: v1beta1
  service: {namespace: kube-system, name: gauge-server}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
---
# It keeps the namespace until its controller has seen the API fail. The steps then let it go.
apiVersion: v1
kind: ConfigMap
metadata: {name: anchor, finalizers: [example.com/anchor]}
