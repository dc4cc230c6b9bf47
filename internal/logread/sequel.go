package logread

import "slices"

// sequel is what the log holds after an event, other errors aside.
type sequel struct {
	// work counts lines that show the program going about its business.
	work int
	// chatter counts lines that may have been written earlier, to the other stream.
	chatter int
	// elapsed is how many seconds the program is known to have worked on.
	elapsed   int
	succeeded bool
}

// follow gives each event its sequel, in one pass from the end.
func follow(events []*event, lines []line) {
	var after sequel
	latest := noClock
	next := len(lines) - 1
	for _, e := range slices.Backward(events) {
		for ; next > e.last; next-- {
			l := &lines[next]
			switch {
			case l.attached, l.cues&ending != 0, l.indented && !l.stamped(), isBoilerplate(l):
				continue
			case isSuccess(l):
				after.succeeded = true
				after.work++
			case l.cues&announcing != 0:
				after.chatter++
			default:
				after.work++
			}
			if latest == noClock {
				latest = l.clock
			}
		}
		e.sequel = after
		if at := e.clock(lines); at != noClock && latest != noClock {
			if e.sequel.elapsed = latest.since(at); e.sequel.elapsed < 0 {
				// Everything below was written earlier.
				e.sequel = sequel{}
			}
		}
		e.clue.Recovered = e.sequel.succeeded && !e.dies() && (e.retry || e.clue.Kind.remote())
	}
}

func isSuccess(l *line) bool {
	return l.cues&succeeding != 0 && l.cues&(troubled|announcing) == 0 && !l.has("waiting")
}

// clock gives the event's time, or for a bare trace that of a line just above it.
func (e *event) clock(lines []line) clock {
	for i := e.first; i >= 0 && i > e.first-maxGap; i-- {
		if lines[i].clock != noClock {
			return lines[i].clock
		}
	}
	return noClock
}

// dies reports whether the event says that it ends the process, and the log agrees.
func (e *event) dies() bool {
	const lingering = 2 // seconds
	return e.force == certain || e.force == deadly && e.sequel.elapsed < lingering
}

func (e *event) fatal() bool {
	const reordered = 3 // lines
	return e.dies() || (!e.retry || e.substance() < reasoned && e.level >= levelError && !e.waits()) &&
		e.sequel.work == 0 && e.sequel.chatter <= reordered && e.sequel.elapsed <= 0
}

// waits reports a promise to try again, as against a count of past attempts.
func (e *event) waits() bool {
	return e.links[0].head.has("retrying", "will retry", "again", "sleeping", "reconnecting")
}
