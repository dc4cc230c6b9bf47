# Finalizers by the controller that owns them. A * in a name stands for any text.
# Names come from each project's source. "guards" is the finalizer's purpose, and "leaks"
# is what may happen if it is removed by hand, which is inferred from that purpose.
- owner: the Job controller
  builtIn: true
  finalizers:
    - names: [batch.kubernetes.io/job-tracking]
      guards: counting the pod in its Job's status
      leaks: the Job may miscount its pods, unless it is finished or gone
- owner: the garbage collector
  builtIn: true
  finalizers:
    - names: [foregroundDeletion]
      guards: deleting the object's dependents first
      leaks: a stuck dependent stays, without its owner
    - names: [orphan]
      guards: detaching the dependents that are to be kept
      leaks: dependents that were meant to be kept get deleted
- owner: kube-controller-manager
  builtIn: true
  finalizers:
    - names: [kubernetes.io/pvc-protection]
      guards: keeping the PVC while a pod has it as a volume
      leaks: the data of a running pod may be destroyed
    - names: [kubernetes.io/pv-protection]
      guards: keeping the PersistentVolume while it is bound
      leaks: the PVC becomes Lost, and the disk is left behind
    - names: [kubernetes.io/vac-protection]
      guards: keeping the VolumeAttributesClass while volumes use it
      leaks: volumes refer to a class that is gone
    - names: [kubernetes.io/pv-controller]
      guards: deleting the backing disk
      leaks: the disk stays and is billed
    - names: [resource.kubernetes.io/delete-protection]
      guards: deallocating the ResourceClaim's devices
      leaks: a device in use may be allocated again
    - names: [networking.k8s.io/service-cidr-finalizer]
      guards: keeping the ServiceCIDR while Services have addresses in it
      leaks: Services keep addresses outside every ServiceCIDR
    - names: [scheduling.k8s.io/podgroup-protection]
      guards: keeping the PodGroup while pods refer to it
      leaks: pods refer to a group that is gone
- owner: the API server
  hidden: true
  finalizers:
    - names: [customresourcecleanup.apiextensions.k8s.io]
      guards: deleting every object of the custom type
      leaks: those objects are left behind in etcd
- owner: the cloud's service controller
  hidden: true
  lease: cloud-controller-manager
  finalizers:
    - names: [service.kubernetes.io/load-balancer-cleanup]
      guards: deleting the load balancer
      leaks: the load balancer, its address and its firewall rules stay and are billed
- owner: Kueue
  workloads: [kueue-controller-manager]
  lease: c1f6bfd2.kueue.x-k8s.io
  finalizers:
    - names: [kueue.x-k8s.io/managed]
      guards: accounting for the pod in its group and quota
      leaks: group and quota counts may drift
    - names: [kueue.x-k8s.io/resource-in-use]
      guards: keeping the object while others refer to it
      leaks: those references point to an object that is gone
- owner: Actions Runner Controller
  workloads: [actions-runner-controller]
  lease: actions-runner-controller
  finalizers:
    - names: [actions.summerwind.dev/runner-pod, runner.actions.summerwind.dev]
      guards: finishing the runner's job and unregistering it
      leaks: the runner stays registered, and its job may be cancelled
    - names: [actions.summerwind.dev/linked-resources]
      guards: deleting the pods and Secrets that the runner made
      leaks: those pods and Secrets stay
- owner: Actions Runner Controller for scale sets
  workloads: [gha-rs-controller]
  finalizers:
    - names: [ephemeralrunner.actions.github.com/*, autoscalingrunnerset.actions.github.com/finalizer, autoscalinglistener.actions.github.com/finalizer]
      guards: unregistering the runner or its scale set
      leaks: the registration stays
    - names: [actions.github.com/cleanup-protection]
      guards: keeping the controller's access until the scale set is gone
      leaks: the controller cannot finish its other cleanup
- owner: the GitHub Actions runner operator
  workloads: [github-actions-runner-operator]
  finalizers:
    - names: [garo.tietoevry.com/runner-registration]
      guards: unregistering the runner
      leaks: the runner stays registered
- owner: Argo Workflows
  workloads: [workflow-controller]
  lease: workflow-controller
  finalizers:
    - names: [workflows.argoproj.io/status]
      guards: recording the pod's result in its workflow
      leaks: the step's result is lost
    - names: [workflows.argoproj.io/artifact-gc]
      guards: deleting the workflow's artifacts
      leaks: the artifacts stay in their bucket
- owner: Argo CD
  workloads: [argocd-application-controller]
  finalizers:
    - names: [argocd.argoproj.io/hook-finalizer]
      guards: keeping a hook until its sync phase ends
      leaks: the sync may miss the hook's result
    - names: [resources-finalizer.argocd.argoproj.io*]
      guards: deleting what the Application deployed
      leaks: everything that the Application deployed keeps running, unmanaged
    - names: [pre-delete-finalizer.argocd.argoproj.io*, post-delete-finalizer.argocd.argoproj.io*]
      guards: running the delete hooks
      leaks: the hooks never run
- owner: the JuiceFS CSI driver
  workloads: [juicefs-csi-node]
  finalizers:
    - names: [juicefs.com/finalizer]
      guards: cleaning up or recreating the mount
      leaks: a FUSE mount stays on the node, and pods that use it may lose it
- owner: Prow's crier
  workloads: [crier]
  finalizers:
    - names: [prow.x-k8s.io/gcsk8sreporter]
      guards: saving the pod with the job's artifacts
      leaks: the artifacts lack the pod's record
- owner: Datadog's chaos controller
  workloads: [chaos-controller]
  lease: 75ec2fa4.datadoghq.com
  finalizers:
    - names: [finalizer.chaos.datadoghq.com/chaos-pod]
      guards: undoing an injected fault
      leaks: the fault may stay active
- owner: Chaos Mesh
  workloads: [chaos-controller-manager]
  lease: chaos-mesh
  finalizers:
    - names: [chaos-mesh/records]
      guards: undoing an injected fault
      leaks: the fault stays active
- owner: Gatekeeper
  workloads: [gatekeeper-controller-manager]
  finalizers:
    - names: [finalizers.gatekeeper.sh/sync]
      guards: dropping the object from the policy cache
      leaks: a stale cache entry stays, unless Gatekeeper is uninstalled
- owner: the CSI driver's controller
  hidden: true
  finalizers:
    - names: [external-provisioner.volume.kubernetes.io/finalizer]
      guards: deleting the backing disk
      leaks: the disk stays and is billed
    - names: [external-attacher/*]
      guards: detaching the disk
      leaks: the disk stays attached, and later attaches fail
    - names: [provisioner.storage.kubernetes.io/cloning-protection, provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection]
      guards: keeping the source while a clone or restore reads from it
      leaks: a clone or restore in progress fails
- owner: the snapshot controller
  hidden: true
  workloads: [snapshot-controller]
  lease: snapshot-controller-leader
  finalizers:
    - names: [snapshot.storage.kubernetes.io/*-as-source-protection]
      guards: keeping the source while a snapshot or restore reads from it
      leaks: a snapshot or restore in progress fails
    - names: [snapshot.storage.kubernetes.io/*-bound-protection]
      guards: deleting the stored snapshot
      leaks: the snapshot stays and is billed
- owner: Longhorn
  workloads: [longhorn-manager]
  finalizers:
    - names: [longhorn.io]
      guards: removing engines and replicas
      leaks: replica data stays on the nodes' disks
- owner: Rook
  workloads: [rook-ceph-operator]
  finalizers:
    - names: ["*.ceph.rook.io"]
      guards: keeping storage while something depends on it
      leaks: storage may be removed while volumes still use it
    - names: [ceph.rook.io/disaster-protection]
      guards: keeping the monitors' keys and addresses
      leaks: the data that is needed to recover the Ceph cluster is lost
- owner: TopoLVM
  workloads: [topolvm-controller, topolvm-node]
  lease: topolvm
  finalizers:
    - names: [topolvm.io/*, topolvm.cybozu.com/pvc]
      guards: removing logical volumes and their PVCs
      leaks: disk space stays in use on the node, or PVCs stay tied to a node that is gone
- owner: the AWS Load Balancer Controller
  workloads: [aws-load-balancer-controller]
  lease: aws-load-balancer-controller-leader
  finalizers:
    - names: [ingress.k8s.aws/resources, group.ingress.k8s.aws/*, service.k8s.aws/resources, elbv2.k8s.aws/resources, gateway.k8s.aws/*]
      guards: deleting load balancers, targets and security groups
      leaks: the load balancers, targets and security groups stay and are billed
- owner: GKE's load balancer controllers
  hidden: true
  finalizers:
    - names: [networking.gke.io/*-finalizer*, gke.networking.io/l4-*]
      guards: deleting the load balancer and its endpoint groups
      leaks: forwarding rules, backends and addresses stay
- owner: Rancher
  workloads: [rancher, cattle-cluster-agent]
  lease: cattle-controllers
  finalizers:
    - names: [controller.cattle.io/namespace-auth]
      guards: removing the project's RBAC
      leaks: stale RBAC objects stay, which does not matter if Rancher is uninstalled
- owner: a controller built on Rancher's libraries
  hidden: true
  finalizers:
    - names: [controller.cattle.io/*, clusterscoped.controller.cattle.io/*, wrangler.cattle.io/*]
- owner: an operator built on Kopf
  hidden: true
  finalizers:
    - names: [kopf.zalando.org/KopfFinalizerMarker]
      guards: running that operator's delete handlers
- owner: External Secrets
  workloads: [external-secrets]
  lease: external-secrets-controller
  finalizers:
    - names: [externalsecrets.external-secrets.io/*, pushsecret.externalsecrets.io/finalizer]
      guards: deleting the Secrets that it made or pushed
      leaks: those Secrets may stay
- owner: one of Flux's controllers
  hidden: true
  finalizers:
    - names: [finalizers.fluxcd.io]
      guards: pruning what was deployed
      leaks: the deployed objects stay
- owner: Karpenter
  workloads: [karpenter]
  lease: karpenter-leader-election
  finalizers:
    - names: [karpenter.sh/termination]
      guards: draining and terminating the machine
      leaks: the machine may keep running
- owner: KEDA
  workloads: [keda-operator]
  lease: operator.keda.sh
  finalizers:
    - names: [finalizer.keda.sh]
      guards: restoring the workload's replica count
      leaks: the workload stays at its present scale, which may be zero
- owner: cert-manager
  workloads: [cert-manager]
  lease: cert-manager-controller
  finalizers:
    - names: [acme.cert-manager.io/finalizer, finalizer.acme.cert-manager.io]
      guards: cleaning up the ACME challenge
      leaks: a DNS TXT record stays
- owner: a Crossplane provider
  hidden: true
  finalizers:
    - names: [finalizer.managedresource.crossplane.io]
      guards: deleting the external resource
      leaks: the cloud resource stays and is billed
    - names: [in-use.crossplane.io]
      guards: keeping credentials that resources still use
      leaks: those resources can no longer be deleted
- owner: Cluster API
  workloads: [capi-controller-manager]
  lease: controller-leader-election-capi
  finalizers:
    - names: [cluster.cluster.x-k8s.io, machine.cluster.x-k8s.io]
      guards: tearing the machines down in order
      leaks: machines and other cloud infrastructure stay
- owner: Cluster API's kubeadm control plane
  workloads: [capi-kubeadm-control-plane-controller-manager]
  lease: kubeadm-control-plane-manager-leader-election-capi
  finalizers:
    - names: [kubeadm.controlplane.cluster.x-k8s.io]
      guards: removing the control plane's machines in order
      leaks: machines may stay
- owner: the RabbitMQ cluster operator
  workloads: [rabbitmq-cluster-operator]
  lease: rabbitmq-cluster-operator-leader-election
  finalizers:
    - names: [deletion.finalizers.rabbitmqclusters.rabbitmq.com]
      guards: telling the pods to skip their preStop checks
      leaks: the pods may wait in preStop for a week
- owner: Strimzi's Topic Operator
  workloads: [entity-operator]
  finalizers:
    - names: [strimzi.io/topic-operator]
      guards: deleting the topic
      leaks: the topic stays in Kafka
- owner: Tekton Chains
  workloads: [tekton-chains-controller]
  finalizers:
    - names: [chains.tekton.dev*]
      guards: signing the run
      leaks: the run has no provenance
- owner: KubeVirt
  workloads: [virt-controller]
  lease: virt-controller
  finalizers:
    - names: [kubevirt.io/virtualMachineControllerFinalize, foregroundDeleteVirtualMachine, kubevirt.io/migrationJobFinalize]
      guards: cleaning up the virtual machine or its migration
      leaks: the virtual machine's status is wrong, and its launcher pod may stay
