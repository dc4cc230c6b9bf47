package reports

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	podAge   = 20 * time.Minute
	sinceEnd = 30 * time.Second
)

// sketch is what matters of a pod. The builder supplies the rest.
type sketch struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	// Spec holds the pod's settings, and any containers beside Container, which are sound.
	Spec      corev1.PodSpec   `json:"spec"`
	Container corev1.Container `json:"container"`
	Init      bool             `json:"init"`
	// State is "ready", "recovered" (ready after restarts), "completed", or the reason for which Container waits.
	State string `json:"state"`
	// Message is that of the last run, or of a container that has had none.
	Message string `json:"message"`
	// Exit, Reason and Lasted describe the last run.
	Exit   int32  `json:"exit"`
	Reason string `json:"reason"`
	Lasted string `json:"lasted"`
	// Deployment owns the pod, through the ReplicaSet of Revision. The newest revision is written first.
	Deployment *metav1.ObjectMeta `json:"deployment"`
	Revision   int                `json:"revision"`
}

func (b builder) addPod(name string, data []byte) {
	s := &sketch{State: "CrashLoopBackOff", Exit: 1, Lasted: "1s", Revision: 1}
	b.decode(data, s)
	b.sketches[name] = s
	s.Metadata.Name, s.Metadata.Namespace = name, cmp.Or(s.Metadata.Namespace, namespace)
	s.Container.Name, s.Container.Image = cmp.Or(s.Container.Name, "app"), cmp.Or(s.Container.Image, "registry.example/app:1")

	pod := &corev1.Pod{ObjectMeta: s.Metadata, Spec: s.Spec}
	pod.Spec.RestartPolicy = cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	if s.Init {
		pod.Spec.InitContainers = []corev1.Container{s.Container}
		pod.Spec.Containers = []corev1.Container{{Name: "main", Image: s.Container.Image}}
	} else {
		pod.Spec.Containers = append(pod.Spec.Containers, s.Container)
	}
	status := b.containerStatus(s)
	if s.Deployment != nil {
		b.addOwners(s, pod, status.Ready)
	}
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, "node-1")
	pod.Status = podStatus(s, pod, status)
	pod.Status.PodIP = fmt.Sprintf("10.244.0.%d", len(b.sketches))
	b.add(evidence.Pods.Type, pod)
}

func running(name string, age time.Duration) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: name, Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(age)}}}
}

func waiting(name, reason, message string) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}
}

func (b builder) containerStatus(s *sketch) corev1.ContainerStatus {
	name, reason := s.Container.Name, "Error"
	if s.Exit == 0 {
		reason = "Completed"
	}
	run := &corev1.ContainerStateTerminated{
		ExitCode: s.Exit, Reason: cmp.Or(s.Reason, reason), Message: s.Message,
		StartedAt: ago(sinceEnd + b.duration(s.Lasted)), FinishedAt: ago(sinceEnd),
	}
	if run.Reason == "StartError" {
		run.StartedAt = metav1.Unix(0, 0)
	}
	var status corev1.ContainerStatus
	switch s.State {
	case "ready":
		return running(name, podAge)
	case "completed":
		return corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Terminated: run}}
	case "recovered":
		status = running(name, sinceEnd)
	case "CrashLoopBackOff":
		status = waiting(name, s.State, "back-off 2m40s restarting failed container="+name+" pod="+s.Metadata.Name)
	default:
		return waiting(name, s.State, s.Message)
	}
	status.RestartCount, status.LastTerminationState.Terminated = 5, run
	return status
}

func podStatus(s *sketch, pod *corev1.Pod, own corev1.ContainerStatus) corev1.PodStatus {
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(ago(podAge))}
	switch {
	case s.State == "completed":
		status.Phase = corev1.PodSucceeded
	case s.Init, own.State.Waiting != nil && own.RestartCount == 0:
		status.Phase = corev1.PodPending
	}
	for _, c := range pod.Spec.Containers {
		switch {
		case s.Init:
			status.InitContainerStatuses = []corev1.ContainerStatus{own}
			status.ContainerStatuses = append(status.ContainerStatuses, waiting(c.Name, "PodInitializing", ""))
		case c.Name == own.Name:
			status.ContainerStatuses = append(status.ContainerStatuses, own)
		default:
			status.ContainerStatuses = append(status.ContainerStatuses, running(c.Name, podAge))
		}
	}
	ready := corev1.ConditionFalse
	if own.Ready {
		ready = corev1.ConditionTrue
	}
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: ready, LastTransitionTime: ago(podAge)})
	}
	return status
}

func controlledBy(t evidence.Type, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: t.APIVersion, Kind: t.Kind, Name: name, UID: uidOf(t, name), Controller: new(true)}}
}

func (b builder) addOwners(s *sketch, pod *corev1.Pod, ready bool) {
	const revisionKey = "deployment.kubernetes.io/revision"
	name, revision := s.Deployment.Name, strconv.Itoa(s.Revision)
	pod.Labels = map[string]string{"app": name, appsv1.DefaultDeploymentUniqueLabelKey: revision}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}

	s.Deployment.Namespace = pod.Namespace
	deployment := &appsv1.Deployment{ObjectMeta: *s.Deployment, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(1)), Template: template, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
	}}
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, revisionKey, revision)
	b.add(evidence.Deployments.Type, deployment)

	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: name + "-" + revision, Labels: pod.Labels, Annotations: map[string]string{revisionKey: revision},
			OwnerReferences: controlledBy(evidence.Deployments.Type, name),
		},
		Spec:   appsv1.ReplicaSetSpec{Replicas: new(int32(1)), Template: template, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
		Status: appsv1.ReplicaSetStatus{Replicas: 1},
	}
	if ready {
		set.Status.ReadyReplicas = 1
		deployment.Status.ReadyReplicas, deployment.Status.AvailableReplicas = 1, 1
	}
	for _, earlier := range b.objects[evidence.ReplicaSets.Type] {
		if earlier.GetName() == set.Name {
			earlier.(*appsv1.ReplicaSet).Status.ReadyReplicas += set.Status.ReadyReplicas
		}
	}
	b.add(evidence.ReplicaSets.Type, set)
	pod.GenerateName, pod.OwnerReferences = set.Name+"-", controlledBy(evidence.ReplicaSets.Type, set.Name)
}
