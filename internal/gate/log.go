package gate

import (
	"slices"
	"time"

	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// teardown is what one copy of the kubelet's log says of the pod.
type teardown struct {
	from string
	kubeletlog.Teardown
}

// loggedFailures gives the kubelet's newest standing complaint of those steps.
func (s *nodeState) loggedFailures(needs string, steps ...kubeletlog.Step) []report.Check {
	for _, t := range s.teardowns {
		for _, f := range slices.Backward(t.Failures) {
			if !f.Lapsed && slices.Contains(steps, f.Step) {
				return objectionf(needs, "%s says: %s", t.from, phrase.Clip(phrase.Unescape(f.Text), 200))
			}
		}
	}
	return nil
}

// quietLog rests on the pod's worker, which logs an error each time that a step fails or its wait for the unmounts runs out.
var quietLog = proof{
	name: "quiet log", source: "kubelet/volumemanager/volume_manager.go", versions: supported,
	shows: func(s *nodeState) (string, bool) {
		log, ok := s.log.Get()
		if !ok || log.Since.IsZero() || !podstate.Terminal(s.pod) || slices.ContainsFunc(s.teardowns, func(t teardown) bool { return len(t.Failures) > 0 || t.Unfinished }) {
			return "", false
		}
		ended := s.containersEnded()
		if ended.IsZero() || s.writtenByPodGC() {
			ended = s.pod.DeletionTimestamp.Time
		}
		quiet := log.Until.Sub(slices.MaxFunc([]time.Time{log.Since, ended, s.sandboxEnded()}, time.Time.Compare))
		return "after the pod ended, " + phrase.Duration(quiet) + " of the kubelet's log show no teardown error", quiet > kubeletlog.RetryPause
	},
}
