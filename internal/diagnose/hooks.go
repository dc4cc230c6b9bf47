package diagnose

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

func preStop(c podstate.Container) *corev1.LifecycleHandler {
	if c.Lifecycle == nil {
		return nil
	}
	return c.Lifecycle.PreStop
}

func describeHook(h *corev1.LifecycleHandler) string {
	switch {
	case h.Exec != nil:
		return commandText(h.Exec.Command)
	case h.HTTPGet != nil:
		return fmt.Sprintf("GET :%s%s", h.HTTPGet.Port.String(), h.HTTPGet.Path)
	case h.Sleep != nil:
		return fmt.Sprintf("sleep %d", h.Sleep.Seconds)
	}
	return "a TCP connection"
}

var shells = []string{"sh", "bash", "ash", "dash", "zsh"}

// scriptOf returns the script of a command such as `sh -c SCRIPT`.
func scriptOf(command []string) (string, bool) {
	if len(command) < 3 || !slices.Contains(shells, path.Base(command[0])) {
		return "", false
	}
	for i, word := range command[1 : len(command)-1] {
		if strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c") {
			return command[i+2], true
		}
	}
	return "", false
}

// commandText writes a command for a person: a shell's script alone, or else the quoted words.
func commandText(command []string) string {
	if script, ok := scriptOf(command); ok {
		return script
	}
	return shellescape.QuoteCommand(command)
}

var plainSleep = regexp.MustCompile(`^\s*(?:\S*/)?sleep\s+(\d+)([smh]?)\s*;?\s*$`)

// sleepOf returns the length of a hook that only sleeps.
func sleepOf(h *corev1.LifecycleHandler) (time.Duration, bool) {
	switch {
	case h == nil:
	case h.Sleep != nil:
		return seconds(h.Sleep.Seconds), true
	case h.Exec != nil:
		if m := plainSleep.FindStringSubmatch(commandText(h.Exec.Command)); m != nil {
			if m[2] == "" {
				m[2] = "s"
			}
			d, err := time.ParseDuration(m[1] + m[2])
			return d, err == nil
		}
	}
	return 0, false
}

// hookState is how far a container's preStop hook has come.
type hookState uint8

const (
	// hookOver means that there is none, or that it is known to have ended.
	hookOver hookState = iota
	// hookSleeping is a pause that will end by itself.
	hookSleeping
	// hookOpen means that nothing shows it to have returned.
	hookOpen
)

// preStopState also returns when the stop signal was sent, for a hook that is over.
func (p *Pass) preStopState(c podstate.Container) (hookState, time.Time) {
	hook := preStop(c)
	if hook == nil {
		return hookOver, p.deletedAt()
	}
	if e := p.containerEvent(c.Name, "FailedPreStopHook", ""); e != nil && !eventTime(e).Before(p.deletedAt()) {
		return hookOver, eventTime(e)
	}
	pause, sleeps := sleepOf(hook)
	switch end := p.deletedAt().Add(pause); {
	case !sleeps && p.hookHasEnded(c):
		return hookOver, p.deletedAt()
	case !sleeps:
		return hookOpen, time.Time{}
	case !end.After(p.now):
		return hookOver, end
	// A sleep that outlasts the deadline never returns in time.
	case end.After(p.deadline()):
		return hookOpen, time.Time{}
	}
	return hookSleeping, time.Time{}
}

// hookHasEnded reports whether a node capture shows that a preStop command no longer runs.
func (p *Pass) hookHasEnded(c podstate.Container) bool {
	in, ok := p.lookInside(c)
	if !ok || preStop(c).Exec == nil || !in.whole() {
		return false
	}
	process, _ := p.hookProcess(in, preStop(c).Exec.Command)
	return process == nil
}

// slowToStop reports whether a pod is well into its grace period, with its kubelet at
// work. A text that hides hooks cannot tell the two reasons for that apart.
func (p *Pass) slowToStop() bool {
	return !partial(p.pod) && !p.reached(report.Network) && p.now.Before(p.deadline()) && p.now.Sub(p.deletedAt()) > longDrain && !p.nodeOf(p.pod).lost()
}

// saysItStops reports whether a container has said, since the deletion, that it is stopping.
func (p *Pass) saysItStops(c podstate.Container) bool {
	var lines []string
	for _, line := range linesOf(p.Log(p.pod, c.Name, false)) {
		if !line.At.Before(p.deletedAt().Add(-time.Second)) {
			lines = append(lines, line.Text)
		}
	}
	return logread.Read(lines).Stopping >= 0
}
