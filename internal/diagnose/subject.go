package diagnose

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// symptom is what is seen to be wrong with a subject, before any cause is known.
type symptom uint16

const (
	// deleting is a pod with a deletionTimestamp.
	deleting symptom = 1 << iota
	// stranded is any other live pod on a node that is lost or gone.
	stranded
	// cordoned is a sound pod on a cordoned node.
	cordoned
	// lingering is an object other than a pod that is being deleted.
	lingering
	// host is a node that was named as a target.
	host
	// ghost is a container on a node, whose pod the API does not have.
	ghost
	// crashing is a container that keeps ending, or has failed for good.
	crashing
	// unstartable is a container that the kubelet cannot create.
	unstartable
	// unready is a container that has run for long and does not get ready or finish.
	unready
	// stalled is a pod that does not get as far as its containers.
	stalled
	// gated is a pod that has long waited for a scheduling or readiness gate.
	gated
	// rejected is a pod that the kubelet or a controller has failed as a whole.
	rejected
	// podless is a workload with fewer pods than it wants.
	podless

	anySymptom = podless<<1 - 1
)

// subject is one thing to explain: a pod, one of its containers, or another object.
type subject struct {
	symptom symptom
	ref     report.Ref
	kind    evidence.Type
	// object is the thing itself. pod is set too when it is a pod.
	object    evidence.Object
	pod       *corev1.Pod
	container *podstate.Container
	// tentative marks a subject that may be sound. It is reported only when a rule finds a cause.
	tentative bool
	// early marks a subject that a scan would still wait for. With no firm cause, it is starting.
	early bool
	// dependent is the object that a lingering owner waits for.
	dependent report.Ref
}

func podSubject(pod *corev1.Pod, s symptom) *subject {
	return &subject{symptom: s, ref: podRef(pod), kind: evidence.Pods.Type, object: pod, pod: pod}
}
