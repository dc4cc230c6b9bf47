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
	// runtimeDied matches a runtime that lost the process it was setting up, and does not know why.
	runtimeDied = regexp.MustCompile(`final child's pid from pipe|read init-p: connection reset|write init-p: broken pipe|read from the init process|signal: killed`)
)

var memoryLimitInvalid = &rule.Cause{
	ID: "memory-limit-invalid",
	Doc: rule.Doc{
		Title: "The memory limit is too low for the container to start",
		Meaning: `The pod stays in ContainerCreating or fails to start. Often the unit is wrong: 128m is 0.128 bytes, and a number with no unit is bytes. The
			container runtime's own process is then killed, so the errors mention the network, a broken pipe or a full disk.`,
		Confirm:  `The pod fails to start, and its memory limit is under 1Mi. Or the limit is at most 32Mi, and the runtime runs out of memory or dies.`,
		Fix:      `Write the limit with the unit Mi or Gi. A container runtime needs about 20Mi to start a container.`,
		Statuses: []string{"ContainerCreating", "CreateContainerError", "RunContainerError", "StartError", "OOMKilled", "CrashLoopBackOff"},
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
			startError, outOfMemory := lastStartError(p)
			certain := limit.Value() < impossibleLimit || outOfMemory
			if !certain && !runtimeDied.MatchString(startError.Text) || startError.Text == "" && p.MayBeHealthy {
				continue
			}
			f := rule.Finding{Confidence: report.Confirmed, Summary: fmt.Sprintf("the memory limit of %s is too low for the container to start", limit.String())}
			if !certain {
				f.Confidence = report.Likely
			}
			whose, set := c.Name, &c.Resources
			if !set.Limits.Memory().Equal(limit) && p.Pod.Spec.Resources != nil {
				whose, set = "the pod", p.Pod.Spec.Resources
			}
			if limit.Value() < impossibleLimit {
				f.AddEvidence(p.Evidencef("spec", "the memory limit of %s is %s, which is %g bytes", whose, limit.String(), limit.AsApproximateFloat64()))
			}
			if startError.Text != "" {
				f.AddEvidence(startError)
			}
			intended := intendedMemory(limit)
			resources := fix.Fields{"limits": fix.Fields{"memory": intended}}
			if request := set.Requests.Memory(); request.Cmp(limit) < 0 && !request.IsZero() && limit.Value() < impossibleLimit {
				resources["requests"] = fix.Fields{"memory": intendedMemory(*request)}
			}
			containerPass := p.For(&rule.Subject{Ref: p.Ref, Pod: p.Pod, Container: &c})
			if set == p.Pod.Spec.Resources {
				f.AddFix(fix.PatchPod(p, "Set the pod's memory limit to "+intended, fix.Fields{"resources": resources}))
			} else {
				f.AddFix(fix.PatchContainer(containerPass, "Set the memory limit to "+intended, fix.Fields{"resources": resources}))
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

// hasRun reports whether the status shows that the container's process started, as it does on a node that enforces no limits.
func hasRun(p *rule.Pass) bool {
	ended := lastrun.TerminationOf(p)
	lasted, started := podstate.Lifetime(ended.Run)
	return started && ended.By != lastrun.RuntimeError && (ended.By != lastrun.OOMKiller || lasted > kube.ClockSlack)
}

// lastStartError is the latest error from the pod's start, and whether it says that memory ran out.
func lastStartError(p *rule.Pass) (proof report.Evidence, outOfMemory bool) {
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
