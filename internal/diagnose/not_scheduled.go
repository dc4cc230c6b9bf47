package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// kubeScheduler names the default scheduler's Lease, and is the component label of its pods.
const kubeScheduler = "kube-scheduler"

var failedPlugin = regexp.MustCompile(`running (\w+) plugin "([^"]+)"`)

var notScheduled = &Cause{
	ID: "not-scheduled",
	Doc: Doc{
		Title: "No scheduler has placed it, though a node may fit",
		Meaning: `The pod is Pending with no node, and no node was turned down. The scheduler is down, schedulerName names none
			that runs, a scheduling gate holds the pod back, or the scheduler failed, as when the bind is refused. A queue sets
			a gate on purpose, so that is only a note.`,
		Confirm: `The spec has a scheduling gate, or the PodScheduled condition has the reason SchedulerError. Or no scheduler has
			written that condition in 20 seconds; kube-scheduler's Lease then shows whether it is down.`,
		Fix: `Start the scheduler, correct schedulerName, have the gate's controller admit the pod, or act on the scheduler's error.`,
	},
	On: stalled | gated,
	Check: func(p *Pass) {
		if p.pod.Spec.NodeName != "" {
			return
		}
		switch s := p.schedulingOf(p.pod); {
		case s.reason == corev1.PodReasonSchedulingGated:
			p.reportGates()
		case p.tentative || s.reason == corev1.PodReasonUnschedulable:
		case s.reason != "":
			p.reportSchedulerError(s)
		case awaitsScheduler(p.pod):
			p.reportSilentScheduler()
		}
	},
}

func (p *Pass) reportGates() {
	f := Finding{Confidence: report.Confirmed, Severity: report.Info, Summary: "a scheduling gate holds it"}
	var names []string
	for _, gate := range p.pod.Spec.SchedulingGates {
		names = append(names, gate.Name)
	}
	if len(names) == 0 {
		f.prove(p.here("status", "reason SchedulingGated"))
	} else {
		f.Summary = "it waits at the scheduling gate " + phrase.List(names)
		f.prove(p.here("spec", "schedulingGates has %s", phrase.List(names)))
	}
	f.advise(step("No scheduler looks at it until the controller that set the gate removes it. If it has waited too long, check that controller and its queue."))
	p.Report(f)
}

func (p *Pass) reportSchedulerError(s scheduling) {
	f := Finding{Confidence: s.confidence, Summary: "its scheduler fails with " + phrase.Clip(cmp.Or(s.message, s.reason), summaryLimit)}
	// Another scheduler's own reason may mean anything, a full cluster included.
	if s.reason != corev1.PodReasonSchedulerError {
		f.Confidence, f.Summary = report.Possible, "its scheduler holds it back: "+s.reason
	}
	f.prove(p.here("scheduler", "%s", cmp.Or(s.message, s.reason)))
	if m := failedPlugin.FindStringSubmatch(s.message); m != nil && (m[1] == "Bind" || m[1] == "PreBind") {
		f.Summary = "a node fits it, and the bind failed"
		if refusal, ok := admission.ParseRefusal(s.message); ok {
			p.blameAdmission(&f, refusal, "its bind to a node")
		} else if m[2] == "VolumeBinding" {
			p.explainClaims(&f)
			f.Summary = "the bind failed, as " + f.Summary
		}
	}
	if len(f.Fix) == 0 {
		f.advise(step("Act on that message; the scheduler retries by itself."))
	}
	p.Report(f)
}

// reportSilentScheduler covers a pod of which no scheduler has said anything. The API
// has no list of schedulers, so only the default one can be shown to be down.
func (p *Pass) reportSilentScheduler() {
	name, waited := cmp.Or(p.pod.Spec.SchedulerName, corev1.DefaultSchedulerName), time.Duration(0)
	unplaced := "it has no node"
	// kubectl describe does not print when a pod was made.
	if created := p.pod.CreationTimestamp; !created.IsZero() {
		waited = p.now.Sub(created.Time)
		unplaced += " after " + phrase.Duration(waited)
	}
	f := Finding{Confidence: report.Likely}
	if waited < complaintTime {
		// Only a file can show a pod as younger than it is.
		if !p.clockLags() && !p.pod.CreationTimestamp.IsZero() {
			return
		}
		f.Confidence = report.Possible
	}
	f.prove(p.here("status", "%s, and no scheduler has turned it down", unplaced))
	custom, leaseName := name != corev1.DefaultSchedulerName, kubeScheduler
	if custom {
		leaseName = name
	}
	lease := p.stateOfLease(evidence.Leases.Get(p.Reader, metav1.NamespaceSystem, leaseName).Or(nil))
	if lease.known {
		f.prove(seen("lease "+metav1.NamespaceSystem+"/"+leaseName, "%s last renewed its Lease %s", leaseName, p.ago(lease.renewed)))
	}
	switch {
	case lease.stale:
		f.Summary, f.Culprit = "scheduler "+leaseName+" is down", evidence.Leases.Ref(metav1.NamespaceSystem, leaseName)
		if !custom && f.Confidence == report.Likely && !p.clockLags() {
			f.Confidence = report.Confirmed
		}
		p.findScheduler(&f, leaseName)
	case lease.known:
		f.Summary, f.Severity = "scheduler "+leaseName+" runs, and has not taken it up", report.Warning
		// A burst of pods can queue for minutes.
		if waited < silentTime {
			f.Severity = report.Info
		}
		p.explainQueue(&f)
	case custom:
		f.Summary = fmt.Sprintf("no scheduler answers to its schedulerName %s", name)
		f.advise(step("If %s is the right name, start that scheduler.", name),
			p.patchPod("Otherwise set schedulerName to "+corev1.DefaultSchedulerName, tree{"schedulerName": corev1.DefaultSchedulerName}))
	case partial(p.pod) && p.pod.Spec.SchedulerName == "":
		f.Summary = "no scheduler has taken it up: the scheduler is down, or schedulerName names none"
		f.advise(p.kubectl("See its schedulerName:", p.pod.Namespace, "get", "pod", p.pod.Name, "-o", "yaml"))
	default:
		f.Summary = "the default scheduler has not taken it up, and may be down"
		p.findScheduler(&f, kubeScheduler)
		if len(p.pod.Spec.ResourceClaims) > 0 {
			p.explainQueue(&f)
		}
	}
	if e := p.lastEvent(p.pod, p.recentWarning); e != nil {
		f.prove(p.quoteEvent(e))
	}
	p.Report(f)
}

// findScheduler leads to a scheduler's own pods, whose fault would explain its silence.
func (p *Pass) findScheduler(f *Finding, name string) {
	if name != kubeScheduler {
		f.advise(step("Start scheduler %s again.", name))
		return
	}
	selector := "component=" + kubeScheduler
	pods := evidence.Pods.Select(p.Reader, metav1.NamespaceSystem, evidence.Selector{Labels: selector})
	if evidence.Find(pods, p.serves).Absent() {
		f.Upstream = evidence.Seen(pods)
	}
	f.advise(p.kubectl("Check kube-scheduler; on a managed cluster, ask the provider:", metav1.NamespaceSystem, "get", "pods", "-l", selector))
}

// explainQueue says what keeps a pod out of a working scheduler's queue, or at its back.
func (p *Pass) explainQueue(f *Finding) {
	if len(p.pod.Spec.ResourceClaims) == 0 {
		f.advise(step("Read the scheduler's log. Its queue may be long, or it may have no profile named %s.", cmp.Or(p.pod.Spec.SchedulerName, corev1.DefaultSchedulerName)))
		return
	}
	var names []string
	for _, claim := range p.pod.Spec.ResourceClaims {
		names = append(names, claim.Name)
	}
	f.prove(p.here("spec", "resourceClaims has %s", strings.Join(names, ", ")))
	f.advise(p.kubectl("A pod is not queued until all of its ResourceClaims exist:", p.pod.Namespace, "get", "resourceclaims"))
}
