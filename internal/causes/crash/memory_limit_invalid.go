package crash

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

const (
	// Below impossibleLimit no runtime can start a process. Up to tightLimit it may fail to.
	impossibleLimit = spec.Mebibyte
	tightLimit      = 32 * spec.Mebibyte
)

var (
	runtimeOutOfMemory = regexp.MustCompile(`(?i)memory limit (?:could be )?too low|container init was OOM-killed|minimum memory limit|memory limit \d+ too low`)
	// runtimeDied is a runtime that lost the process it was setting up, and does not know why.
	runtimeDied = regexp.MustCompile(`final child's pid from pipe|read init-p: connection reset|write init-p: broken pipe|read from the init process|signal: killed`)
)

var memoryLimitInvalid = &rule.Cause{
	ID: "memory-limit-invalid",
	Doc: rule.Doc{
		Title: "The memory limit is too small to start at all",
		Meaning: `A lower-case m means thousandths of a byte, and a bare number means bytes. The runtime itself is then
			killed, and the errors speak of the network, a broken pipe or a full disk.`,
		Confirm:  `The pod fails to start, and its limit is under 1Mi, or the runtime says that it ran out under a limit of a few Mi.`,
		Fix:      `Write the unit as Mi or Gi. A runtime needs about 20Mi to start a container.`,
		Statuses: []string{"ContainerCreating", "CreateContainerError", "RunContainerError", "CrashLoopBackOff"},
	},
	On:         rule.Pending | rule.CannotStart | rule.Crashing,
	SpecFields: specdiff.Resources,
	Explains:   []report.Cause{"oom-killed", "sandbox-failing", "mount-failed"},
	Check: func(p *rule.Pass) {
		if p.Pod.Spec.NodeName == "" {
			return
		}
		for _, c := range podstate.Containers(p.Pod) {
			limit, tight := tightLimitOf(p.Pod, c)
			if !tight || p.Container != nil && (p.Container.Name != c.Name || hasRun(p)) {
				continue
			}
			complaint, starved := lastStartError(p)
			certain := limit.Value() < impossibleLimit || starved
			if !certain && !runtimeDied.MatchString(complaint.Text) || complaint.Text == "" && p.MayBeHealthy {
				continue
			}
			f := rule.Finding{Confidence: report.Confirmed, Summary: fmt.Sprintf("its memory limit of %s is too small to start", limit.String())}
			if !certain {
				f.Confidence = report.Likely
			}
			whose, set := c.Name, &c.Resources
			if !set.Limits.Memory().Equal(limit) && p.Pod.Spec.Resources != nil {
				whose, set = "the pod", p.Pod.Spec.Resources
			}
			if limit.Value() < impossibleLimit {
				f.AddEvidence(p.Evidencef("spec", "the limit of %s is %s, which is %g bytes", whose, limit.String(), limit.AsApproximateFloat64()))
			}
			if complaint.Text != "" {
				f.AddEvidence(complaint)
			}
			meant := intendedMemory(limit)
			resources := fix.Fields{"limits": fix.Fields{"memory": meant}}
			if request := set.Requests.Memory(); request.Cmp(limit) < 0 && !request.IsZero() && limit.Value() < impossibleLimit {
				resources["requests"] = fix.Fields{"memory": intendedMemory(*request)}
			}
			own := p.For(&rule.Subject{Ref: p.Ref, Pod: p.Pod, Container: &c})
			if set == p.Pod.Spec.Resources {
				f.AddFix(fix.PatchPod(p, "Set the pod's limit to "+meant, fix.Fields{"resources": resources}))
			} else {
				f.AddFix(fix.PatchContainer(own, "Set the limit to "+meant, fix.Fields{"resources": resources}))
			}
			p.Report(f)
			return
		}
	},
}

// tightLimitOf returns a container's memory limit if a runtime may fail to start a process under it.
func tightLimitOf(pod *corev1.Pod, c podstate.Container) (resource.Quantity, bool) {
	limit, limited := spec.MemoryLimitOf(pod, c).Get()
	return limit, limited && limit.Value() <= tightLimit
}

// hasRun reports whether the container's process is seen to have started, as it does on a node that enforces no limits.
func hasRun(p *rule.Pass) bool {
	e := lastrun.TerminationOf(p)
	lasted, started := podstate.Lifetime(e.Run)
	return started && e.By != lastrun.RuntimeError && (e.By != lastrun.OOMKiller || lasted > kube.ClockSlack)
}

// lastStartError is the latest error from the pod's start, and whether it speaks of memory.
func lastStartError(p *rule.Pass) (proof report.Evidence, starved bool) {
	if p.Container != nil {
		if message := lastrun.RuntimeMessage(p); message != "" {
			return p.Evidencef("runtime", "%s", message), runtimeOutOfMemory.MatchString(message)
		}
		return proof, false
	}
	if e := kube.LastEvent(p, p.Pod, func(e *corev1.Event) bool {
		return kube.RecentWarning(p, e) && runtimeOutOfMemory.MatchString(e.Message)
	}); e != nil {
		return kube.QuoteEvent(p, e), true
	}
	if e := kube.LastEvent(p, p.Pod, rule.With(p, kube.RecentWarning)); e != nil {
		return kube.QuoteEvent(p, e), false
	}
	return proof, false
}

// intendedMemory guesses the amount behind a mistaken unit. The API server has
// already rewritten 1000m as 1.
func intendedMemory(q resource.Quantity) string {
	const least = 32
	switch milli := q.MilliValue(); {
	case milli < 16_000:
		return fmt.Sprintf("%dMi", max(milli, least))
	case q.Value() < 16<<10:
		return fmt.Sprintf("%dMi", max(q.Value(), least))
	case q.Value() < impossibleLimit:
		return fmt.Sprintf("%dMi", max(q.Value()>>10, least))
	}
	return "64Mi"
}
