package diagnose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// probeKill is a run that the kubelet ended because a probe failed.
type probeKill struct {
	// kind is "liveness" or "startup".
	kind string
	*corev1.Probe
	confidence report.Confidence
	// killing and failure are the Events that tell of it. Either may have expired.
	killing, failure *corev1.Event
	// after is how long the container had run when it was told to stop.
	after time.Duration
}

// clockSlack covers timestamps in whole seconds, and the kubelet's own delay.
const clockSlack = 3 * time.Second

// probeBudget is the least and the most time in which a probe kills a container that never passes it.
func probeBudget(p *corev1.Probe) (least, most time.Duration) {
	period, timeout, failures := seconds(cmp.Or(p.PeriodSeconds, 10)), seconds(cmp.Or(p.TimeoutSeconds, 1)), time.Duration(cmp.Or(p.FailureThreshold, 3))
	delay := seconds(p.InitialDelaySeconds)
	return delay + (failures-1)*period, delay + failures*max(period, timeout) + timeout
}

func (p *Pass) findProbeKill(run *corev1.ContainerStateTerminated, ownFault bool) *probeKill {
	var best *probeKill
	for _, k := range []*probeKill{{kind: "startup", Probe: p.container.StartupProbe}, {kind: "liveness", Probe: p.container.LivenessProbe}} {
		if k.Probe != nil && p.weighProbeKill(k, run, ownFault) && (best == nil || k.confidence.Rank() > best.confidence.Rank()) {
			best = k
		}
	}
	return best
}

// weighProbeKill decides whether one probe ended a run. Failed probes alone prove
// nothing, since a program that dies by itself fails them too; and the Killing
// Event is soon rate-limited, so the run's length has to speak as well.
func (p *Pass) weighProbeKill(k *probeKill, run *corev1.ContainerStateTerminated, ownFault bool) bool {
	name := p.container.Name
	k.killing = p.containerEvent(name, "Killing", "failed "+k.kind+" probe")
	k.failure = p.containerEvent(name, "Unhealthy", strings.ToUpper(k.kind[:1])+k.kind[1:]+" probe failed")
	lasted, timed := podstate.Lifetime(run)
	least, most := probeBudget(k.Probe)
	if timed && lasted < least-time.Second {
		return false
	}
	grace := seconds(*cmp.Or(k.TerminationGracePeriodSeconds, p.pod.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds))))
	k.after = lasted
	if run.ExitCode == podstate.ExitKilled {
		k.after = max(lasted-max(grace, podstate.KillDelay), 0)
	}
	stopped := podstate.Signalled(run) || p.read().Stopping >= 0
	onTime := timed && k.after >= least-clockSlack && k.after <= most+clockSlack
	switch {
	case k.killing != nil && during(k.killing, run):
		k.confidence = report.Confirmed
		if at := eventTime(k.killing); !at.After(run.FinishedAt.Time) && timed {
			k.after = at.Sub(run.StartedAt.Time)
		}
	case k.killing != nil && (podstate.Signalled(run) || !ownFault && (stopped || onTime)):
		k.confidence = report.Likely
	case k.failure != nil && stopped && (onTime || during(k.failure, run)) && (podstate.Signalled(run) || !ownFault):
		k.confidence = report.Likely
	case onTime && stopped && !ownFault:
		k.confidence = report.Possible
	default:
		return false
	}
	return true
}

// probeKill returns the probe that ended the last run, or nil.
func (p *Pass) probeKill() *probeKill { return p.ending().probe }

// said is the probe's last failure, without the kubelet's preamble.
func (k *probeKill) said() string {
	if k.failure == nil {
		return ""
	}
	_, text, _ := strings.Cut(k.failure.Message, "probe failed:")
	return strings.TrimSpace(text)
}

// finding starts a finding about the kill, no firmer than limit.
func (k *probeKill) finding(p *Pass, limit report.Confidence, summary string) Finding {
	f := Finding{Confidence: k.confidence.AtMost(limit), Summary: summary}
	if k.failure != nil {
		f.prove(p.quoteEvent(k.failure))
	}
	return f
}

// proveKill adds the evidence that it was the probe that ended the run.
func (k *probeKill) proveKill(p *Pass, f *Finding) {
	if k.killing != nil {
		f.prove(p.quoteEvent(k.killing))
		return
	}
	f.prove(p.here("status", "it was stopped after %s, which fits the %s probe", phrase.Duration(k.after), k.kind))
}

// hadPassed reports whether the container passed a probe in the run that was killed.
func (k *probeKill) hadPassed(p *Pass) bool {
	_, most := probeBudget(k.Probe)
	if k.kind == "startup" {
		return false
	}
	if p.container.StartupProbe != nil || k.after > most+clockSlack {
		return true
	}
	// Ready changed during the run, so it had been true.
	ready, run := podstate.Condition(p.pod, corev1.ContainersReady), p.ending().run
	return p.container.ReadinessProbe != nil && len(p.pod.Spec.Containers) == 1 && ready != nil && ready.LastTransitionTime.After(run.StartedAt.Add(time.Second))
}

// probePort is the port that a probe dials, or zero.
func probePort(probe *corev1.Probe, c *corev1.Container) int32 {
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		return resolvePort(probe.HTTPGet.Port, c)
	case probe.TCPSocket != nil:
		return resolvePort(probe.TCPSocket.Port, c)
	case probe.GRPC != nil:
		return probe.GRPC.Port
	}
	return 0
}

func resolvePort(port intstr.IntOrString, c *corev1.Container) int32 {
	for _, declared := range c.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return declared.ContainerPort
		}
	}
	return int32(port.IntValue())
}

func describeProbe(probe *corev1.Probe, c *corev1.Container) string {
	switch {
	case probe.HTTPGet != nil:
		return fmt.Sprintf("%s :%d%s", cmp.Or(probe.HTTPGet.Scheme, corev1.URISchemeHTTP), probePort(probe, c), probe.HTTPGet.Path)
	case probe.Exec != nil:
		return commandText(probe.Exec.Command)
	}
	return fmt.Sprintf("port %d", probePort(probe, c))
}
