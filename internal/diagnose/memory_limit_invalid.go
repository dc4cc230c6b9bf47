package diagnose

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const (
	// Below hopelessLimit no runtime can start a process. Up to tightLimit it may fail to.
	hopelessLimit = mebibyte
	tightLimit    = 32 * mebibyte
)

var (
	runtimeStarved = regexp.MustCompile(`(?i)memory limit (?:could be )?too low|container init was OOM-killed|minimum memory limit|memory limit \d+ too low`)
	// runtimeDied is a runtime that lost the process it was setting up, and does not know why.
	runtimeDied = regexp.MustCompile(`final child's pid from pipe|read init-p: connection reset|write init-p: broken pipe|read from the init process|signal: killed`)
)

var memoryLimitInvalid = &Cause{
	ID: "memory-limit-invalid",
	Doc: Doc{
		Title: "The memory limit is too small to start at all",
		Meaning: `A lower-case m means thousandths of a byte, and a bare number means bytes. The runtime itself is then
			killed, and the errors speak of the network, a broken pipe or a full disk.`,
		Confirm: `The pod fails to start, and its limit is under 1Mi, or the runtime says that it ran out under a limit of a few Mi.`,
		Fix:     `Write the unit as Mi or Gi. A runtime needs about 20Mi to start a container.`,
	},
	On:       stalled | unstartable | crashing,
	Explains: []report.Cause{"oom-killed", "sandbox-failing", "mount-failed"},
	Check: func(p *Pass) {
		if p.pod.Spec.NodeName == "" {
			return
		}
		for _, c := range podstate.Containers(p.pod) {
			limit, tight := tightLimitOf(p.pod, c)
			if !tight || p.container != nil && (p.container.Name != c.Name || p.hasRun()) {
				continue
			}
			complaint, starved := p.startComplaint()
			certain := limit.Value() < hopelessLimit || starved
			if !certain && !runtimeDied.MatchString(complaint.Text) || complaint.Text == "" && p.tentative {
				continue
			}
			f := Finding{Confidence: report.Confirmed, Summary: fmt.Sprintf("its memory limit of %s is too small to start", limit.String())}
			if !certain {
				f.Confidence = report.Likely
			}
			whose, set := c.Name, &c.Resources
			if !set.Limits.Memory().Equal(limit) && p.pod.Spec.Resources != nil {
				whose, set = "the pod", p.pod.Spec.Resources
			}
			if limit.Value() < hopelessLimit {
				f.prove(p.here("spec", "the limit of %s is %s, which is %g bytes", whose, limit.String(), limit.AsApproximateFloat64()))
			}
			if complaint.Text != "" {
				f.prove(complaint)
			}
			meant := meantMemory(limit)
			resources := tree{"limits": tree{"memory": meant}}
			if request := set.Requests.Memory(); request.Cmp(limit) < 0 && !request.IsZero() && limit.Value() < hopelessLimit {
				resources["requests"] = tree{"memory": meantMemory(*request)}
			}
			own := *p
			own.subject = &subject{ref: p.ref, pod: p.pod, container: &c}
			if set == p.pod.Spec.Resources {
				f.advise(p.patchPod("Set the pod's limit to "+meant, tree{"resources": resources}))
			} else {
				f.advise(own.patchContainer("Set the limit to "+meant, tree{"resources": resources}))
			}
			p.Report(f)
			return
		}
	},
}

// tightLimitOf returns a container's memory limit if a runtime may fail to start a process under it.
func tightLimitOf(pod *corev1.Pod, c podstate.Container) (resource.Quantity, bool) {
	limit, limited := memoryLimitOf(pod, c).Get()
	return limit, limited && limit.Value() <= tightLimit
}

// hasRun reports whether the container's process is seen to have started, as it does on a node that enforces no limits.
func (p *Pass) hasRun() bool {
	e := p.ending()
	lasted, started := podstate.Lifetime(e.run)
	return started && e.by != runtimeError && (e.by != oomKiller || lasted > clockSlack)
}

// startComplaint is the latest error from the pod's start, and whether it speaks of memory.
func (p *Pass) startComplaint() (proof report.Evidence, starved bool) {
	if p.container != nil {
		if message := p.runtimeMessage(); message != "" {
			return p.here("runtime", "%s", message), runtimeStarved.MatchString(message)
		}
		return proof, false
	}
	if e := p.lastEvent(p.pod, func(e *corev1.Event) bool { return p.recentWarning(e) && runtimeStarved.MatchString(e.Message) }); e != nil {
		return p.quoteEvent(e), true
	}
	if e := p.lastEvent(p.pod, p.recentWarning); e != nil {
		return p.quoteEvent(e), false
	}
	return proof, false
}

// meantMemory guesses the amount behind a mistaken unit. The API server has
// already rewritten 1000m as 1.
func meantMemory(q resource.Quantity) string {
	const least = 32
	switch milli := q.MilliValue(); {
	case milli < 16_000:
		return fmt.Sprintf("%dMi", max(milli, least))
	case q.Value() < 16<<10:
		return fmt.Sprintf("%dMi", max(q.Value(), least))
	case q.Value() < hopelessLimit:
		return fmt.Sprintf("%dMi", max(q.Value()>>10, least))
	}
	return "64Mi"
}
