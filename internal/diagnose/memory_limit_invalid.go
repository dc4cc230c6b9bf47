package diagnose

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/report"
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
			limit, limited := c.Resources.Limits[corev1.ResourceMemory]
			if !limited || limit.IsZero() || limit.Value() > tightLimit || p.container != nil && p.container.Name != c.Name {
				continue
			}
			complaint, starved := p.startComplaint()
			certain := limit.Value() < hopelessLimit || starved
			if !certain && !runtimeDied.MatchString(complaint.Text) || complaint.Text == "" && p.tentative {
				continue
			}
			f := Finding{Confidence: report.Confirmed, FromStatus: true, Summary: fmt.Sprintf("its memory limit of %s is too small to start", limit.String())}
			if !certain {
				f.Confidence = report.Likely
			}
			meant := meantMemory(limit)
			if limit.Value() < hopelessLimit {
				f.prove(p.here("spec", "the limit of %s is %s, which is %g bytes", c.Name, limit.String(), limit.AsApproximateFloat64()))
			}
			if complaint.Text != "" {
				f.prove(complaint)
			}
			resources := tree{"limits": tree{"memory": meant}}
			if request := c.Resources.Requests.Memory(); request.Cmp(limit) < 0 && !request.IsZero() && limit.Value() < hopelessLimit {
				resources["requests"] = tree{"memory": meantMemory(*request)}
			}
			own := *p
			own.subject = &subject{ref: p.ref, pod: p.pod, container: &c}
			f.advise(own.patchContainer("Set the limit to "+meant, tree{"resources": resources}))
			p.Report(f)
			return
		}
	},
}

// startComplaint is the latest error from the pod's start, and whether it speaks of memory.
func (p *Pass) startComplaint() (proof report.Evidence, starved bool) {
	if p.container != nil {
		if message := p.runtimeMessage(); message != "" {
			return p.here("runtime", "%s", message), runtimeStarved.MatchString(message)
		}
		return proof, false
	}
	if e := p.lastEvent(p.pod, func(e *corev1.Event) bool { return runtimeStarved.MatchString(e.Message) }); e != nil {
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
