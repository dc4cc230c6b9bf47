# A failing pod under each type of owner.
# want: owners/deploy-* app-error count=2 culprit=deployment/deploy
apiVersion: apps/v1
kind: Deployment
metadata: {name: deploy}
spec:
  replicas: 2
  selector: {matchLabels: {app: deploy}}
  template:
    metadata: {labels: {app: deploy}}
    spec:
      containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
# want: owners/rs-* app-error culprit=replicaset/rs
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: rs}
spec:
  selector: {matchLabels: {app: rs}}
  template:
    metadata: {labels: {app: rs}}
    spec:
      containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
# want: owners/rc-* app-error culprit=replicationcontroller/rc
apiVersion: v1
kind: ReplicationController
metadata: {name: rc}
spec:
  selector: {app: rc}
  template:
    metadata: {labels: {app: rc}}
    spec:
      containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
# It is short of a pod that nothing refuses: the second waits for the first to be Ready.
# want: owners/sts-0 app-error culprit=statefulset/sts
# silent: owners/statefulset/sts pods-not-created
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: sts}
spec:
  replicas: 2
  selector: {matchLabels: {app: sts}}
  template:
    metadata: {labels: {app: sts}}
    spec:
      containers: [{name: app, image: "lab/program:1", command: [shop, panic], readinessProbe: {tcpSocket: {port: 8080}}}]
---
# want: owners/ds-* app-error culprit=daemonset/ds
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ds}
spec:
  selector: {matchLabels: {app: ds}}
  template:
    metadata: {labels: {app: ds}}
    spec:
      nodeSelector: {kubernetes.io/hostname: node1}
      containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
# want: owners/once-* app-error stage=finished severity=warning culprit=job/once
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
# The steps start its one Job.
# want: owners/nightly-* app-error stage=finished severity=warning culprit=cronjob/nightly
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "0 3 * * *"
  suspend: true
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wg]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
# The steps make Widget gadget, and give it this pod.
# want: owners/gadget-0 app-error culprit=widget/gadget
apiVersion: v1
kind: Pod
metadata: {name: gadget-0}
spec:
  containers: [{name: app, image: "lab/program:1", command: [shop, panic]}]
