package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

var starting = &Cause{
	ID: "starting",
	Doc: Doc{
		Title: "It is not ready yet, and nothing is known to be wrong",
		Meaning: `A pod or workload that you name is examined at once, without the waiting times of a scan. This one is
			not ready, and no other cause fits so far. It is information, and not an all-clear.`,
		Confirm: `The report says what it waits for and since when, with its last Event or line of log.`,
		Fix:     `Wait, and ask again. It gets a cause once the evidence shows one, or its time is up.`,
	},
	On: crashing | unready | stalled | gated | podless,
	Check: func(p *Pass) {
		if !p.early || slices.ContainsFunc(p.findings, func(f *Finding) bool { return f.Confidence != report.Possible }) {
			return
		}
		f := Finding{Confidence: report.Likely, Severity: report.Info}
		switch {
		case p.pod == nil:
			p.describeRollout(&f)
		case p.container != nil:
			p.describeContainerStart(&f)
		default:
			p.describePodStart(&f)
		}
		f.advise(p.podcause("Wait, and ask again:"))
		p.Report(f)
	},
}

// soFar says how long something has lasted, where its start is known.
func (r *run) soFar(from time.Time) string {
	if from.Unix() <= 0 {
		return ""
	}
	return " (for " + r.since(from) + " so far)"
}

func (p *Pass) describeContainerStart(f *Finding) {
	c := p.container
	from := c.Status.State.Running.StartedAt.Time
	if from.IsZero() {
		from = p.pod.CreationTimestamp.Time
	}
	awaited := "to get ready"
	switch {
	case c.Role == report.InitContainer:
		awaited = "to finish"
	case c.StartupProbe != nil && !isSet(c.Status.Started):
		awaited = "to pass its startup probe"
	case c.ReadinessProbe != nil:
		awaited = "to pass its readiness probe"
	}
	who := "a container"
	if c.Name != "" {
		who = map[report.Role]string{report.InitContainer: "init "}[c.Role] + "container " + c.Name
	}
	if ready := podstate.Condition(p.pod, corev1.ContainersReady); ready != nil && ready.LastTransitionTime.After(from) {
		from = ready.LastTransitionTime.Time
	}
	f.Summary = fmt.Sprintf("is not ready yet: it waits for %s %s%s", who, awaited, p.soFar(from))
	if p.symptom == crashing && !tabled(p.pod) {
		f.prove(p.here("status", "it was restarted after %s", describeExit(c.LastRun())))
	}
	if e := p.containerEvent(c.Name, "Unhealthy", ""); e != nil {
		f.prove(p.quoteEvent(e))
	}
	if o := p.read(); len(o.lines) > 0 {
		f.prove(p.here("log", "its last line: %s", o.lines[len(o.lines)-1]))
	}
	if len(f.Evidence) == 0 {
		f.prove(p.here("status", "it is running, and is not ready"))
	}
}

func (p *Pass) describePodStart(f *Finding) {
	awaited, from := "its volumes, its sandbox and its images", lastProgress(p.pod)
	last := p.lastEvent(p.pod, func(*corev1.Event) bool { return true })
	containers := podstate.Containers(p.pod)
	finished := slices.IndexFunc(containers, func(c podstate.Container) bool { return c.Role == "" && c.Finished() })
	switch since, atGate := gatedSince(p.pod); {
	case atGate:
		awaited, from = "a controller to open its gate", since
		if ready := podstate.Condition(p.pod, corev1.PodReady); ready != nil {
			f.prove(p.here("status", "%s", ready.Message))
		}
	case p.pod.Spec.NodeName == "" && !tabled(p.pod):
		awaited = "the scheduler"
	case tabled(p.pod) && podstate.Condition(p.pod, corev1.PodInitialized) != nil:
		awaited = "its init containers to finish"
	case tabled(p.pod) && p.pod.Status.Phase == corev1.PodPending && containers[0].Status.State.Waiting == nil:
		awaited = "the scheduler or the kubelet"
	case finished >= 0:
		awaited = "its other containers to finish, as " + containers[finished].Name + " has"
	case !notStarted(p.pod):
		awaited = "the kubelet's next report"
	case last != nil && last.Reason == "Pulling":
		awaited, from = "an image to be pulled", eventTime(last)
	}
	f.Summary = "is not ready yet: it waits for " + awaited + p.soFar(from)
	if last != nil {
		f.prove(p.here("event", "its last Event: %s", messageOf(last)))
	} else {
		f.prove(p.here("status", "its phase is %s", p.pod.Status.Phase))
	}
}

func (p *Pass) describeRollout(f *Finding) {
	progress, _ := podstate.ProgressOf(p.object)
	f.Summary = "is not ready yet: it waits for its controller to " + map[bool]string{true: "see its latest change", false: "bring up its pods"}[progress.Unobserved] +
		p.soFar(cmp.Or(progress.Changed, p.object.GetCreationTimestamp().Time))
	f.prove(p.here("status", "it wants %s, and has %d, of which %d are ready and %d up to date", phrase.Count(progress.Wanted, "pod"), progress.Existing, progress.Ready, progress.Updated))
}
