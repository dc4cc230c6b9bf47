package crash

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var starting = &rule.Cause{
	ID: "starting",
	Doc: rule.Doc{
		Title: "It is not ready yet, and nothing is known to be wrong",
		Meaning: `A pod or workload that you name is examined at once, without the waiting times of a scan. This one is
			not ready, and no other cause fits so far. It is information, and not an all-clear.`,
		Confirm:  `The report says what it waits for and since when, with its last Event or line of log.`,
		Fix:      `Wait, and ask again. It gets a cause once the evidence shows one, or its time is up.`,
		Statuses: []string{"Pending", "ContainerCreating", "PodInitializing", "Running"},
	},
	On: rule.Crashing | rule.NotReady | rule.Pending | rule.Gated | rule.MissingPods,
	Check: func(p *rule.Pass) {
		if !p.StillStarting || slices.ContainsFunc(p.Findings, func(f *rule.Finding) bool { return f.Confidence != report.Possible }) {
			return
		}
		f := rule.Finding{Confidence: report.Likely, Severity: report.Info}
		switch {
		case p.Pod == nil:
			describeRollout(p, &f)
		case p.Container != nil:
			describeContainerStart(p, &f)
		default:
			describePodStart(p, &f)
		}
		f.AddFix(fix.Podcause(p, "Wait, and ask again:"))
		p.Report(f)
	},
}

// soFar says how long something has lasted, where its start is known.
func soFar(p *rule.Pass, from time.Time) string {
	if from.Unix() <= 0 {
		return ""
	}
	return " (for " + phrase.Between(from, p.Now) + " so far)"
}

func describeContainerStart(p *rule.Pass, f *rule.Finding) {
	c := p.Container
	from := c.Status.State.Running.StartedAt.Time
	if from.IsZero() {
		from = p.Pod.CreationTimestamp.Time
	}
	awaited := "to get ready"
	switch {
	case c.Role == report.InitContainer:
		awaited = "to finish"
	case c.StartupProbe != nil && !spec.IsSet(c.Status.Started):
		awaited = "to pass its startup probe"
	case c.ReadinessProbe != nil:
		awaited = "to pass its readiness probe"
	}
	who := "a container"
	if c.Name != "" {
		who = map[report.Role]string{report.InitContainer: "init "}[c.Role] + "container " + c.Name
	}
	if ready := podstate.Condition(p.Pod, corev1.ContainersReady); ready != nil && ready.LastTransitionTime.After(from) {
		from = ready.LastTransitionTime.Time
	}
	f.Summary = fmt.Sprintf("is not ready yet: it waits for %s %s%s", who, awaited, soFar(p, from))
	if p.Symptom == rule.Crashing && !kube.FromTableRow(p.Pod) {
		f.AddEvidence(p.Evidencef("status", "it was restarted after %s", lastrun.DescribeExit(c.LastRun())))
	}
	if e := kube.ContainerEvent(p, c.Name, "Unhealthy", ""); e != nil {
		f.AddEvidence(kube.QuoteEvent(p, e))
	}
	lastrun.AddLastLine(p, f)
	if len(f.Evidence) == 0 {
		f.AddEvidence(p.Evidencef("status", "it is running, and is not ready"))
	}
}

func describePodStart(p *rule.Pass, f *rule.Finding) {
	awaited, from := "its volumes, its sandbox and its images", kube.LastProgress(p.Pod)
	last := kube.LastEvent(p, p.Pod, func(*corev1.Event) bool { return true })
	containers := podstate.Containers(p.Pod)
	finished := slices.IndexFunc(containers, func(c podstate.Container) bool { return c.Role == "" && c.Finished() })
	switch since, atGate := kube.GatedSince(p.Pod); {
	case atGate:
		awaited, from = "a controller to open its gate", since
		if ready := podstate.Condition(p.Pod, corev1.PodReady); ready != nil {
			f.AddEvidence(p.Evidencef("status", "%s", ready.Message))
		}
	case p.Pod.Spec.NodeName == "" && !kube.FromTableRow(p.Pod):
		awaited = "the scheduler"
	case kube.FromTableRow(p.Pod) && podstate.Condition(p.Pod, corev1.PodInitialized) != nil:
		awaited = "its init containers to finish"
	case kube.FromTableRow(p.Pod) && p.Pod.Status.Phase == corev1.PodPending && containers[0].Status.State.Waiting == nil:
		awaited = "the scheduler or the kubelet"
	case finished >= 0:
		awaited = "its other containers to finish, as " + containers[finished].Name + " has"
	case !kube.NotStarted(p.Pod):
		awaited = "the kubelet's next report"
	case last != nil && last.Reason == "Pulling":
		awaited, from = "an image to be pulled", kube.EventTime(last)
	}
	f.Summary = "is not ready yet: it waits for " + awaited + soFar(p, from)
	if last != nil {
		f.AddEvidence(p.Evidencef("event", "its last Event: %s", kube.EventMessage(last)))
	} else {
		f.AddEvidence(p.Evidencef("status", "its phase is %s", p.Pod.Status.Phase))
	}
}

func describeRollout(p *rule.Pass, f *rule.Finding) {
	progress, _ := podstate.ProgressOf(p.Object)
	f.Summary = "is not ready yet: it waits for its controller to " + map[bool]string{true: "see its latest change", false: "bring up its pods"}[progress.Unobserved] +
		soFar(p, cmp.Or(progress.Changed, p.Object.GetCreationTimestamp().Time))
	f.AddEvidence(p.Evidencef("status", "it wants %s, and has %d, of which %d are ready and %d up to date", phrase.Count(progress.Wanted, "pod"), progress.Existing, progress.Ready, progress.Updated))
}
