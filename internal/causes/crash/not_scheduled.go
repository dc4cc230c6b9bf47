package crash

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
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// kubeScheduler names the default scheduler's Lease, and is the component label of its pods.
const kubeScheduler = "kube-scheduler"

var failedPlugin = regexp.MustCompile(`running (\w+) plugin "([^"]+)"`)

var notScheduled = &rule.Cause{
	ID: "not-scheduled",
	Doc: rule.Doc{
		Title: "No scheduler has placed it, though a node may fit",
		Meaning: `The pod is Pending with no node, and no node was turned down. The scheduler is down, schedulerName names none
			that runs, a scheduling gate holds the pod back, or the scheduler failed, as when the bind is refused. A queue sets
			a gate on purpose, so that is only a note.`,
		Confirm: `The spec has a scheduling gate, or the PodScheduled condition has the reason SchedulerError. Or no scheduler has
			written that condition in 20 seconds; kube-scheduler's Lease then shows whether it is down.`,
		Fix:      `Start the scheduler, correct schedulerName, have the gate's controller admit the pod, or act on the scheduler's error.`,
		Statuses: []string{"Pending", "SchedulingGated"},
	},
	On: rule.Pending | rule.Gated,
	Check: func(p *rule.Pass) {
		if p.Pod.Spec.NodeName != "" {
			return
		}
		switch s := kube.SchedulingOf(p, p.Pod); {
		case s.Reason == corev1.PodReasonSchedulingGated:
			reportGates(p)
		case p.MayBeHealthy || s.Reason == corev1.PodReasonUnschedulable:
		case s.Reason != "":
			reportSchedulerError(p, s)
		case kube.AwaitsScheduler(p.Pod):
			reportSilentScheduler(p)
		}
	},
}

func reportGates(p *rule.Pass) {
	f := rule.Finding{Confidence: report.Confirmed, Severity: report.Info, Summary: "a scheduling gate holds it"}
	var names []string
	for _, gate := range p.Pod.Spec.SchedulingGates {
		names = append(names, gate.Name)
	}
	if len(names) == 0 {
		f.AddEvidence(p.Evidencef("status", "reason SchedulingGated"))
	} else {
		f.Summary = "it waits at the scheduling gate " + phrase.List(names)
		f.AddEvidence(p.Evidencef("spec", "schedulingGates has %s", phrase.List(names)))
	}
	f.AddFix(fix.Text("No scheduler looks at it until the controller that set the gate removes it. If it has waited too long, check that controller and its queue."))
	p.Report(f)
}

func reportSchedulerError(p *rule.Pass, s kube.SchedulingStatus) {
	f := rule.Finding{Confidence: s.Confidence, Summary: "its scheduler fails with " + phrase.Clip(cmp.Or(s.Message, s.Reason), rule.SummaryLimit)}
	// Another scheduler's own reason may mean anything, a full cluster included.
	if s.Reason != corev1.PodReasonSchedulerError {
		f.Confidence, f.Summary = report.Possible, "its scheduler holds it back: "+s.Reason
	}
	f.AddEvidence(p.Evidencef("scheduler", "%s", cmp.Or(s.Message, s.Reason)))
	if m := failedPlugin.FindStringSubmatch(s.Message); m != nil && (m[1] == "Bind" || m[1] == "PreBind") {
		f.Summary = "a node fits it, and the bind failed"
		if refusal, ok := admission.ParseRefusal(s.Message); ok {
			blame.Admission(p, &f, refusal, "its bind to a node")
		} else if m[2] == "VolumeBinding" {
			explainClaims(p, &f)
			f.Summary = "the bind failed, as " + f.Summary
		}
	}
	if len(f.Fix) == 0 {
		f.AddFix(fix.Text("Act on that message; the scheduler retries by itself."))
	}
	p.Report(f)
}

// reportSilentScheduler covers a pod of which no scheduler has said anything. The API
// has no list of schedulers, so only the default one can be shown to be down.
func reportSilentScheduler(p *rule.Pass) {
	name, waited := cmp.Or(p.Pod.Spec.SchedulerName, corev1.DefaultSchedulerName), time.Duration(0)
	unplaced := "it has no node"
	// kubectl describe does not print when a pod was made.
	if created := p.Pod.CreationTimestamp; !created.IsZero() {
		waited = p.Now.Sub(created.Time)
		unplaced += " after " + phrase.Duration(waited)
	}
	f := rule.Finding{Confidence: report.Likely}
	if waited < kube.PendingWithWarningTime {
		// Only a file can show a pod as younger than it is.
		if !p.ClockLags() && !p.Pod.CreationTimestamp.IsZero() {
			return
		}
		f.Confidence = report.Possible
	}
	f.AddEvidence(p.Evidencef("status", "%s, and no scheduler has turned it down", unplaced))
	custom, leaseName := name != corev1.DefaultSchedulerName, kubeScheduler
	if custom {
		leaseName = name
	}
	lease := kube.LeaseStateOf(p, evidence.Leases.Get(p.Reader, metav1.NamespaceSystem, leaseName).Or(nil))
	if lease.Known {
		f.AddEvidence(rule.NewEvidence("lease", metav1.NamespaceSystem+"/"+leaseName, "%s last renewed its Lease %s", leaseName, p.Ago(lease.Renewed)))
	}
	switch {
	case lease.Stale:
		f.Summary, f.Culprit = "scheduler "+leaseName+" is down", evidence.Leases.Ref(metav1.NamespaceSystem, leaseName)
		if !custom && f.Confidence == report.Likely && !p.ClockLags() {
			f.Confidence = report.Confirmed
		}
		findScheduler(p, &f, leaseName)
	case lease.Known:
		f.Summary, f.Severity = "scheduler "+leaseName+" runs, and has not taken it up", report.Warning
		// A burst of pods can queue for minutes.
		if waited < kube.PendingTime {
			f.Severity = report.Info
		}
		explainQueue(p, &f)
	case custom:
		f.Summary = fmt.Sprintf("no scheduler answers to its schedulerName %s", name)
		f.AddFix(fix.Text("If %s is the right name, start that scheduler.", name),
			fix.PatchPod(p, "Otherwise set schedulerName to "+corev1.DefaultSchedulerName, fix.Fields{"schedulerName": corev1.DefaultSchedulerName}))
	case kube.Partial(p.Pod) && p.Pod.Spec.SchedulerName == "":
		f.Summary = "no scheduler has taken it up: the scheduler is down, or schedulerName names none"
		f.AddFix(fix.Kubectl(p, "See its schedulerName:", p.Pod.Namespace, "get", "pod", p.Pod.Name, "-o", "yaml"))
	default:
		f.Summary = "the default scheduler has not taken it up, and may be down"
		findScheduler(p, &f, kubeScheduler)
		if len(p.Pod.Spec.ResourceClaims) > 0 {
			explainQueue(p, &f)
		}
	}
	if e := kube.LastEvent(p, p.Pod, rule.With(p, kube.RecentWarning)); e != nil {
		f.AddEvidence(kube.QuoteEvent(p, e))
	}
	p.Report(f)
}

// findScheduler leads to a scheduler's own pods, whose fault would explain its silence.
func findScheduler(p *rule.Pass, f *rule.Finding, name string) {
	if name != kubeScheduler {
		f.AddFix(fix.Text("Start scheduler %s again.", name))
		return
	}
	selector := "component=" + kubeScheduler
	pods := evidence.Pods.Select(p.Reader, metav1.NamespaceSystem, evidence.Selector{Labels: selector})
	if evidence.Find(pods, rule.With(p, kube.Serves)).Absent() {
		f.Upstream = evidence.Seen(pods)
	}
	f.AddFix(fix.Kubectl(p, "Check kube-scheduler; on a managed cluster, ask the provider:", metav1.NamespaceSystem, "get", "pods", "-l", selector))
}

// explainQueue says what keeps a pod out of a working scheduler's queue, or at its back.
func explainQueue(p *rule.Pass, f *rule.Finding) {
	if len(p.Pod.Spec.ResourceClaims) == 0 {
		f.AddFix(fix.Text("Read the scheduler's log. Its queue may be long, or it may have no profile named %s.", cmp.Or(p.Pod.Spec.SchedulerName, corev1.DefaultSchedulerName)))
		return
	}
	var names []string
	for _, claim := range p.Pod.Spec.ResourceClaims {
		names = append(names, claim.Name)
	}
	f.AddEvidence(p.Evidencef("spec", "resourceClaims has %s", strings.Join(names, ", ")))
	f.AddFix(fix.Kubectl(p, "A pod is not queued until all of its ResourceClaims exist:", p.Pod.Namespace, "get", "resourceclaims"))
}
