package logread

import "slices"

// followingLines is what the log holds after an event, other errors aside.
type followingLines struct {
	// progress counts lines that show the program still doing its work.
	progress int
	// reordered counts lines that may have been written earlier, to the other stream.
	reordered int
	// elapsed is how many seconds the program is known to have worked on.
	elapsed   int
	succeeded bool
}

// summarizeFollowing gives each event its followingLines, in one pass from the end.
func summarizeFollowing(events []*event, lines []line) {
	var after followingLines
	latest := noClock
	next := len(lines) - 1
	for _, e := range slices.Backward(events) {
		for ; next > e.last; next-- {
			l := &lines[next]
			switch {
			case l.attached, l.flags&ending != 0, l.indented && !l.stamped(), isBoilerplate(l):
				continue
			case isSuccess(l):
				after.succeeded = true
				after.progress++
			case l.flags&announcing != 0:
				after.reordered++
			default:
				after.progress++
			}
			if latest == noClock {
				latest = l.clock
			}
		}
		e.following = after
		if at := e.clock(lines); at != noClock && latest != noClock {
			if e.following.elapsed = latest.since(at); e.following.elapsed < 0 {
				// Everything below was written earlier.
				e.following = followingLines{}
			}
		}
		e.clue.Recovered = e.following.succeeded && !e.endedProcess() && (e.retry || e.clue.Kind.remote())
	}
}

func isSuccess(l *line) bool {
	return l.flags&succeeding != 0 && l.flags&(mayBeError|announcing) == 0 && !l.has("waiting")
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

// endedProcess reports whether the event says that it ends the process, and the log agrees.
func (e *event) endedProcess() bool {
	const timeToExit = 2 // seconds
	return e.fatality == surelyFatal || e.fatality == likelyFatal && e.following.elapsed < timeToExit
}

func (e *event) fatal() bool {
	const reordered = 3 // lines
	return e.endedProcess() || (!e.retry || e.specificity() < givesReason && e.level >= levelError && !e.waits()) &&
		e.following.progress == 0 && e.following.reordered <= reordered && e.following.elapsed <= 0
}

// waits reports a promise to try again, as against a count of past attempts.
func (e *event) waits() bool {
	return e.links[0].head.has("retrying", "will retry", "again", "sleeping", "reconnecting")
}
