package lastrun

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

// OutlivedAProbe reports whether a run lasted long enough for a probe to have ended it.
func OutlivedAProbe(p *rule.Pass, lasted time.Duration) bool {
	return slices.ContainsFunc([]*corev1.Probe{p.Container.LivenessProbe, p.Container.StartupProbe}, func(probe *corev1.Probe) bool {
		if probe == nil {
			return false
		}
		least, _ := spec.ProbeKillWindow(probe)
		return lasted >= least-time.Second
	})
}

// ProbeKill is a run that the kubelet ended because a probe failed.
type ProbeKill struct {
	// Kind is "liveness" or "startup".
	Kind string
	*corev1.Probe
	confidence report.Confidence
	// killing and failure are the Killing and Unhealthy Events. Either may have expired.
	killing, failure *corev1.Event
	// After is how long the container had run when it was told to stop.
	After time.Duration
}

func findProbeKill(p *rule.Pass, run *corev1.ContainerStateTerminated, loggedFatal bool) *ProbeKill {
	var best *ProbeKill
	for _, k := range []*ProbeKill{{Kind: "startup", Probe: p.Container.StartupProbe}, {Kind: "liveness", Probe: p.Container.LivenessProbe}} {
		if k.Probe != nil && checkProbeKill(p, k, run, loggedFatal) && (best == nil || k.confidence.Rank() > best.confidence.Rank()) {
			best = k
		}
	}
	return best
}

// checkProbeKill decides whether one probe ended a run. Failed probes alone prove nothing, since a program that dies by itself fails them too.
// The Killing Event is soon rate-limited, so the run's length is used as evidence as well.
func checkProbeKill(p *rule.Pass, k *ProbeKill, run *corev1.ContainerStateTerminated, loggedFatal bool) bool {
	name := p.Container.Name
	k.killing = kube.ContainerEvent(p, name, "Killing", "failed "+k.Kind+" probe")
	k.failure = kube.ContainerEvent(p, name, "Unhealthy", strings.ToUpper(k.Kind[:1])+k.Kind[1:]+" probe failed")
	lasted, timed := podstate.Lifetime(run)
	least, most := spec.ProbeKillWindow(k.Probe)
	if timed && lasted < least-time.Second {
		return false
	}
	grace := kube.Seconds(*cmp.Or(k.TerminationGracePeriodSeconds, p.Pod.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds))))
	k.After = lasted
	if run.ExitCode == podstate.ExitKilled {
		k.After = max(lasted-max(grace, podstate.KillDelay), 0)
	}
	stopped := podstate.Signalled(run) || OutputOf(p).Stopping >= 0
	onTime := timed && k.After >= least-kube.ClockSlack && k.After <= most+kube.ClockSlack
	switch {
	case k.killing != nil && kube.DuringRun(k.killing, run):
		k.confidence = report.Confirmed
		if at := kube.EventTime(k.killing); !at.After(run.FinishedAt.Time) && timed {
			k.After = at.Sub(run.StartedAt.Time)
		}
	case k.killing != nil && (podstate.Signalled(run) || !loggedFatal && (stopped || onTime)):
		k.confidence = report.Likely
	case k.failure != nil && stopped && (onTime || kube.DuringRun(k.failure, run)) && (podstate.Signalled(run) || !loggedFatal):
		k.confidence = report.Likely
	case onTime && stopped && !loggedFatal:
		k.confidence = report.Possible
	default:
		return false
	}
	return true
}

// ProbeKillOf returns the probe that ended the last run, or nil.
func ProbeKillOf(p *rule.Pass) *ProbeKill { return TerminationOf(p).Probe }

// FailureMessage is the probe's last failure, without the kubelet's preamble.
func (k *ProbeKill) FailureMessage() string {
	if k.failure == nil {
		return ""
	}
	_, text, _ := strings.Cut(k.failure.Message, "probe failed:")
	return strings.TrimSpace(text)
}

// NewFinding starts a finding about the kill, with a confidence of at most limit.
func (k *ProbeKill) NewFinding(p *rule.Pass, limit report.Confidence, summary string) rule.Finding {
	f := rule.Finding{Confidence: k.confidence.AtMost(limit), Summary: summary}
	if k.failure != nil {
		f.AddEvidence(kube.QuoteEvent(p, k.failure))
	}
	return f
}

// AddKillEvidence adds the evidence that it was the probe that ended the run.
func (k *ProbeKill) AddKillEvidence(p *rule.Pass, f *rule.Finding) {
	if k.killing != nil {
		f.AddEvidence(kube.QuoteEvent(p, k.killing))
		return
	}
	f.AddEvidence(p.Evidencef("status", "the container was stopped after %s, which matches the timing of the %s probe", phrase.Duration(k.After), k.Kind))
}

// HadPassed reports whether the container passed a probe in the run that was killed.
func (k *ProbeKill) HadPassed(p *rule.Pass) bool {
	_, most := spec.ProbeKillWindow(k.Probe)
	if k.Kind == "startup" {
		return false
	}
	if p.Container.StartupProbe != nil || k.After > most+kube.ClockSlack {
		return true
	}
	// Ready changed during the run, so it had been true.
	ready, run := podstate.Condition(p.Pod, corev1.ContainersReady), TerminationOf(p).Run
	return p.Container.ReadinessProbe != nil && len(p.Pod.Spec.Containers) == 1 && ready != nil && ready.LastTransitionTime.After(run.StartedAt.Add(time.Second))
}
