package stuck

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

// stopSignals are the signals that programs are stopped with, by their numbers on
// Linux. The last is systemd's. MIPS and SPARC, where some differ, run no kubelet.
var stopSignals = map[corev1.Signal]int{
	corev1.SIGHUP: 1, corev1.SIGINT: 2, corev1.SIGQUIT: 3, corev1.SIGUSR1: 10, corev1.SIGUSR2: 12,
	corev1.SIGTERM: capture.SIGTERM, corev1.SIGWINCH: 28, corev1.SIGPWR: 30, corev1.SIGRTMINPLUS3: 37,
}

// stopSignalOf is the signal that a container is stopped with. Unless the pod declares
// one, it is the image's STOPSIGNAL, which the API does not show and is usually SIGTERM.
func stopSignalOf(c podstate.Container) (signal corev1.Signal, declared bool) {
	switch {
	case c.Lifecycle != nil && c.Lifecycle.StopSignal != nil:
		return *c.Lifecycle.StopSignal, true
	case c.Status.StopSignal != nil:
		return *c.Status.StopSignal, true
	}
	return corev1.SIGTERM, false
}

var mayTrap = regexp.MustCompile(`\b(trap|source|exec)\b|(^|[;&|\s])\.\s`)

// plainScript returns a container's inline script, if that leaves a shell as PID 1 and sets no handler.
func plainScript(c podstate.Container) (string, bool) {
	script, isShell := spec.ScriptOf(slices.Concat(c.Command, c.Args))
	return script, isShell && !mayTrap.MatchString(script)
}

// inits pass a signal on to their child, and wait for it in a way that shows no handler.
var inits = []string{"tini", "tini-static", "dumb-init", "docker-init", "catatonit", "s6-svscan"}

// ignoresSignal says how sure it is that a container's main process cannot have noticed its stop signal, and why.
func (in containerProcesses) ignoresSignal(c podstate.Container) (report.Confidence, report.Evidence) {
	signal, declared := stopSignalOf(c)
	p := in.main
	if children := in.processesWhere(func(child *capture.Process) bool { return child.Parent == p.PID }); slices.Contains(inits, p.Name) && len(children) == 1 {
		p = children[0]
	}
	drops := func(signal corev1.Signal) bool {
		n := stopSignals[signal]
		return p.Ignored.Has(n) || p.Init && !p.Caught.Has(n) && !p.Blocked.Has(n)
	}
	switch {
	case stopSignals[signal] == 0:
		return report.Possible, in.evidencef("%s still runs", nameProcess(p))
	case !drops(signal) || slices.Contains(inits, p.Name):
		return report.Possible, in.evidencef("%s can receive %s, so it may be shutting down normally", nameProcess(p), signal)
	}
	proof := in.evidencef("%s is the container's PID 1, with no %s handler", nameProcess(p), signal)
	if p.Ignored.Has(stopSignals[signal]) {
		proof = in.evidencef("%s ignores %s", nameProcess(p), signal)
	}
	if declared {
		return report.Confirmed, proof
	}
	// A shell catches SIGINT for its own use.
	_, plain := plainScript(c)
	plain = plain && slices.Contains(spec.Shells, p.Name)
	var handled []corev1.Signal
	for other, n := range stopSignals {
		if (p.Caught.Has(n) || p.Blocked.Has(n)) && (!plain || other != corev1.SIGINT) {
			handled = append(handled, other)
		}
	}
	if len(handled) > 0 {
		proof.Text += ", but one for " + string(slices.Min(handled)) + ", which its image may set as STOPSIGNAL"
		return report.Likely, proof
	}
	return report.Confirmed, proof
}
