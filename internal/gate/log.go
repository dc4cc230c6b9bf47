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
	// unfinished is set when an unmount was begun and is not seen to end.
	unfinished bool
	// atWork holds the times at which the kubelet was seen to be not yet done. That of a failure may be zero.
	atWork []time.Time
}

type failure struct {
	kubeletlog.Failure
	// lapsed is set when the log goes on for long without repeating it. A line is never
	// compared with the present, since the node's clock and zone are not ours.
	lapsed bool
	// releasesBefore counts the unmounts that were logged before it.
	releasesBefore int
}

func (s *survey) readTeardown(from string, log evidence.Log) teardown {
	t, uid := teardown{from: from, released: map[string]bool{}}, string(s.pod.UID)
	var releases []kubeletlog.Release
	var begun []string
	for _, line := range log.Lines {
		if release, ok := kubeletlog.ReleaseIn(line.Text); ok && release.PodUID == uid {
			t.released[release.VolumeID], releases = true, append(releases, release)
			if !line.At.IsZero() {
				t.atWork = append(t.atWork, line.At)
			}
		} else if volume, ok := kubeletlog.StartIn(line.Text); ok && volume.PodUID == uid {
			begun = append(begun, volume.VolumeID)
		} else if f, ok := kubeletlog.FailureOf(line.Text, uid); ok {
			delete(t.released, f.VolumeID)
			t.failures = append(t.failures, failure{f, !line.At.IsZero() && log.Until.Sub(line.At) > retryPause, len(releases)})
			t.atWork = append(t.atWork, line.At)
		} else if kubeletlog.Unsynced(line.Text, uid) && !line.At.IsZero() {
			t.atWork = append(t.atWork, line.At)
		}
	}
	t.unfinished = slices.ContainsFunc(begun, func(id string) bool { return !t.released[id] })
	t.failures = slices.DeleteFunc(t.failures, func(f failure) bool {
		later := releases[f.releasesBefore:]
		// One that names no volume is over once the last volume has gone.
		return f.EndedBy(later) || f.Step == kubeletlog.Unmount && f.VolumeID == "" && len(later) > 0 && s.releasedAll(t)
	})
	return t
}

// releasedAll counts, because the log names a PVC's volume only by its PersistentVolume.
func (s *survey) releasedAll(t teardown) bool {
	volumes := map[string]bool{}
	for _, v := range s.pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			volumes["claim/"+v.PersistentVolumeClaim.ClaimName] = true
		case v.Image == nil:
			volumes[v.Name] = true
		}
	}
	return !t.unfinished && len(t.released) >= len(volumes)
}

// atWorkAfter reports whether a log shows, or may show, that the teardown was not done in that second.
func (s *survey) atWorkAfter(second time.Time) bool {
	return slices.ContainsFunc(s.teardowns, func(t teardown) bool {
		return t.unfinished || slices.ContainsFunc(t.atWork, func(at time.Time) bool { return at.IsZero() || at.Truncate(time.Second).After(second) })
	})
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
		if !ok || log.Since.IsZero() || !podstate.Terminal(s.pod) || slices.ContainsFunc(s.teardowns, func(t teardown) bool { return len(t.failures) > 0 || t.unfinished }) {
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
