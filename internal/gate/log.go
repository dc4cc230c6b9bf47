package gate

import (
	"slices"
	"time"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
)

// retryPause is longer than the kubelet's longest pause between two complaints of one teardown.
const retryPause = 3 * time.Minute

// teardown is what one copy of the kubelet's log says of the pod.
type teardown struct {
	from string
	// failures are those that no later unmount has ended, oldest first.
	failures []failure
	// released holds the kubelet's IDs of the volumes that it has unmounted.
	released map[string]bool
}

type failure struct {
	kubeletlog.Failure
	// lapsed is set when the log goes on for long without repeating it. A line is never
	// compared with the present, since the node's clock and zone are not ours.
	lapsed bool
}

func (s *survey) readTeardown(from string, log evidence.Log) teardown {
	t, uid := teardown{from: from, released: map[string]bool{}}, string(s.pod.UID)
	for _, line := range log.Lines {
		if release, ok := kubeletlog.ReleaseIn(line.Text); ok && release.PodUID == uid {
			t.released[release.VolumeID] = true
			t.failures = slices.DeleteFunc(t.failures, func(f failure) bool { return release.Ends(f.Failure) })
		} else if f, ok := kubeletlog.FailureOf(line.Text, uid); ok {
			delete(t.released, f.VolumeID)
			t.failures = append(t.failures, failure{f, !line.At.IsZero() && log.Until.Sub(line.At) > retryPause})
		}
	}
	return t
}

// logIn dates a capture's lines by the node's wall clock, which is enough to tell how far apart they are.
func (s *survey) logIn(c *capture.Capture) (log evidence.Log) {
	for _, record := range kubeletlog.Records(c.KubeletLog) {
		log.Until = kubeletlog.WallClock(record, s.now)
		log.Lines = append(log.Lines, evidence.LogLine{At: log.Until, Text: record})
	}
	return log
}

// loggedFailures gives the kubelet's newest standing complaint of those steps.
func (s *survey) loggedFailures(needs string, steps ...kubeletlog.Step) []objection {
	for _, t := range s.teardowns {
		for _, f := range slices.Backward(t.failures) {
			if !f.lapsed && slices.Contains(steps, f.Step) {
				return []objection{object(needs, "%s says: %s", t.from, phrase.Clip(phrase.Unescape(f.Text), 200))}
			}
		}
	}
	return nil
}

// quietLog rests on the pod's worker, which logs an error each time that a step fails or its wait for the unmounts runs out.
var quietLog = proof{
	name: "quiet log", source: "kubelet/volumemanager/volume_manager.go", versions: supported,
	shows: func(s *survey) string {
		log, ok := s.log.Get()
		if !ok || log.Since.IsZero() || !podstate.Terminal(s.pod) || slices.ContainsFunc(s.teardowns, func(t teardown) bool { return len(t.failures) > 0 }) {
			return ""
		}
		ended := s.containersEnded()
		if ended.IsZero() || s.collected() {
			ended = s.pod.DeletionTimestamp.Time
		}
		quiet := log.Until.Sub(slices.MaxFunc([]time.Time{log.Since, ended, s.sandboxEnded()}, time.Time.Compare))
		if quiet <= retryPause {
			return ""
		}
		return "after its end, " + phrase.Duration(quiet) + " of the kubelet's log show no failing teardown"
	},
}
