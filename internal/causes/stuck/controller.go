package stuck

import (
	"cmp"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/finalizer"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// controllerState is the result of the search for a finalizer's controller.
type controllerState uint8

const (
	// controllerUnknown means that the places where it might be could not all be read.
	controllerUnknown controllerState = iota
	// controllerNotFound means that every such place was read, and it is not there.
	controllerNotFound
	// controllerDown means that it is installed, and has no ready pod or has let its Lease expire.
	controllerDown
	// controllerRunning means that it has a ready pod or renews its Lease.
	controllerRunning
)

// controller is the program that is meant to remove a finalizer.
type controller struct {
	finalizer.Clues
	state controllerState
	fit   finalizer.Fit
	// sole is set when every workload and Lease was listed, and no other fits as well.
	sole bool
	// leaderless is set for a built-in controller that is known to have no Lease, as where one process runs the control plane.
	leaderless bool
	// ref is its workload, or its Lease when that is all there is to see.
	ref report.Ref
	// scaledToZero and pods describe the workload.
	scaledToZero bool
	pods         []*corev1.Pod
	lease        kube.LeaseState
}

const (
	controllerManager = "kube-controller-manager"
	unnamedController = "its controller"
)

// name is the controller in a few words.
func (c *controller) name() string {
	if c.ref.Name != "" && c.ref.Kind != "Lease" {
		return c.ref.Name
	}
	return cmp.Or(c.Known.Name, c.Program(), unnamedController)
}

// mayBeDown reports whether the controller's state could not be read, so that it may be down.
func (c *controller) mayBeDown() bool { return c.state == controllerUnknown && !c.leaderless }

// confidence is how sure it is that the right controller was found.
func (c *controller) confidence() report.Confidence {
	if c.fit == finalizer.Named {
		return report.Likely
	}
	return report.Possible
}

// finalizerRef stands for a finalizer as a culprit, when no object can be blamed for it.
func finalizerRef(name string) report.Ref { return report.Ref{Kind: "Finalizer", Name: name} }

// describeOwner is the evidence on whose finalizer it is.
func describeOwner(p *rule.Pass, c *controller) report.Evidence {
	switch {
	case c.Known.Name != "":
		return p.Evidencef("finalizer", "%s belongs to %s", c.Finalizer, c.Known.Name)
	case c.Manager == controllerManager:
		return p.Evidencef("finalizer", "%s came from the pod template", c.Finalizer)
	case c.Manager != "":
		return p.Evidencef("finalizer", "%s was added by %s", c.Finalizer, c.Manager)
	}
	return p.Evidencef("finalizer", "%s is not a known finalizer, and nothing records who added it", c.Finalizer)
}

// whyJobWaits says why the Job controller would keep its finalizer on the pod on purpose, if it would.
func whyJobWaits(p *rule.Pass) string {
	owners := kube.Owners(p, p.Pod)
	if len(owners) == 0 {
		return ""
	}
	if owners[0].Kind != "Job" {
		return fmt.Sprintf("the Job controller ignores this pod, because %s %s controls it", owners[0].Kind, owners[0].Name)
	}
	job, ok := owners[0].Object.Or(nil).(*batchv1.Job)
	switch {
	case !ok:
	case job.Spec.ManagedBy != nil && *job.Spec.ManagedBy != batchv1.JobControllerName:
		return fmt.Sprintf("Job %s is managed by %s, so the built-in Job controller ignores it", job.Name, *job.Spec.ManagedBy)
	case job.DeletionTimestamp != nil || podstate.JobFinished(job):
	case !podstate.Terminal(p.Pod) && job.Spec.PodReplacementPolicy != nil && *job.Spec.PodReplacementPolicy == batchv1.Failed:
		return fmt.Sprintf("Job %s waits until the pod's phase is Succeeded or Failed (podReplacementPolicy: Failed)", job.Name)
	case job.Spec.BackoffLimitPerIndex != nil && p.Pod.Status.Phase == corev1.PodFailed:
		return fmt.Sprintf("Job %s keeps a failed pod until its replacement exists (backoffLimitPerIndex)", job.Name)
	}
	return ""
}

// identity is the user that a controller writes as, when that is known.
func (c *controller) identity() (user string, groups []string) {
	namespace, account := "kube-system", "job-controller"
	switch {
	case c.Finalizer == batchv1.JobTrackingFinalizer:
	case len(c.pods) > 0 && c.pods[0].Spec.ServiceAccountName != "":
		namespace, account = c.pods[0].Namespace, c.pods[0].Spec.ServiceAccountName
	default:
		return "", nil
	}
	return "system:serviceaccount:" + namespace + ":" + account,
		[]string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"}
}

// heldByFinalizers reports whether only finalizers block the subject's deletion.
func heldByFinalizers(p *rule.Pass) bool {
	if ns, ok := p.Object.(*corev1.Namespace); ok {
		return len(ns.Spec.Finalizers) == 0
	}
	return p.Pod == nil || p.Stage == report.Finalizers
}

// FinalizerOwner says in a sentence whose finalizer on a pod it is, and how that
// controller is doing. It also asks for the controller's log, which goes into the backup.
func FinalizerOwner(s *evidence.Snapshot, pod *corev1.Pod, name string) (string, []evidence.Query) {
	p := rule.NewPass(s).For(rule.PodSubject(pod, rule.Terminating))
	text := "the pod has no such finalizer"
	for _, c := range controllersOf(p) {
		if c.Finalizer != name {
			continue
		}
		controllerErrors(p, c)
		switch {
		case c.state == controllerNotFound && c.Known.Name != "":
			text = fmt.Sprintf("the finalizer belongs to %s, but that controller was not found", c.Known.Name)
		case c.state == controllerNotFound:
			text = "no controller was found for the finalizer"
		case c.state == controllerUnknown && c.name() == unnamedController:
			text = "no controller was found for the finalizer, but the search was incomplete"
		default:
			state := map[controllerState]string{controllerUnknown: "could not be checked", controllerDown: "is down", controllerRunning: "is running"}[c.state]
			text = fmt.Sprintf("the finalizer waits for %s, which %s", c.name(), state)
		}
	}
	return text, p.Missing()
}
