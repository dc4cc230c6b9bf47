package logread

import (
	"slices"
	"strings"
)

// findDecisive gives the event that explains the end of the run, and the event that
// was the end. They differ when the last error only sums up an earlier one.
func findDecisive(events []*event) (cause, end *event) {
	const maxTrailers = 8
	for range maxTrailers {
		last := lastError(events)
		if last < 0 {
			break
		}
		cause, end = events[rootOf(events, last)], events[last]
		if cause.specificity() != exitNotice {
			if cause.clue.Kind.remote() && cause != end {
				cause.clue.addAddress(findAddress(end.tail().head.message))
			}
			return cause, end
		}
		events = events[:last]
	}
	return nil, nil
}

func rootOf(events []*event, at int) int {
	for events[at].specificity() != givesReason {
		earlier := reasonFor(events, at)
		if earlier < 0 {
			break
		}
		at = earlier
	}
	return at
}

// lastError prefers an error that killed the process to those printed as it went down.
func lastError(events []*event) int {
	last := -1
	for i, e := range slices.Backward(events) {
		switch {
		case e.endedProcess() && e.specificity() != exitNotice:
			// A bare "FATAL: cannot start" may come before its explanation.
			if last >= 0 && e.specificity() < givesReason && events[last].specificity() == givesReason {
				return last
			}
			return i
		case last >= 0 || e.clue.Recovered:
		case e.level >= levelError, e.givesUp():
			last = i
		}
	}
	return last
}

// givesUp reports a last line that may end a series of retries, at whatever level.
func (e *event) givesUp() bool {
	head := e.links[0].head
	return e.following.progress == 0 && !e.afterSignal && (head.has("giving up", "gave up") || announcesExit(head) && e.specificity() <= vague)
}

// mentions reports whether the line names the port, host or file of the clue.
func mentions(l *line, c Clue) bool {
	if c.Port != 0 && findAddress(l.message).port == c.Port {
		return true
	}
	for word := range strings.FieldsSeq(l.text) {
		if word = bare(word); word != "" && (word == c.Path || word == c.Host || word == c.IP) {
			return true
		}
	}
	return false
}

// reasonFor finds the earlier event that the one at the given position sums up, or -1.
func reasonFor(events []*event, at int) int {
	const reach = 200 // events
	e := events[at]
	head := e.tail().head
	blank := e.specificity() <= vague
	waited := head.has("connect", "reach", "giving up", "gave up", "attempts", "retries", "tries", "timed out", "timeout",
		"deadline", "ready", "available", "sync", "leader")
	fallback := -1
	for i := at - 1; i >= 0 && i >= at-reach; i-- {
		earlier := events[i]
		near := earlier.following.progress-e.following.progress <= 1
		remote := earlier.clue.Kind.remote() || earlier.clue.Kind == APIForbidden
		switch {
		case earlier.clue.Kind == APIForbidden && waited:
			return i
		case earlier.clue.Recovered, earlier.level >= levelError && earlier.specificity() < summary:
		case near && earlier.clue.Kind != Failure && mentions(head, earlier.clue):
			return i
		case remote && (isOptionalFeature(earlier.tail().head) || e.clue.address().differs(earlier.clue.address())):
			// It is about another server.
		case remote && (waited && (earlier.retry || earlier.level >= levelError || near) || blank && earlier.retry):
			return i
		case earlier.level < levelError:
			if blank && earlier.retry && earlier.level == levelWarn && fallback < 0 {
				fallback = i
			}
		case blank && (near || earlier.endedProcess()), near && !remote && (earlier.clue.Kind != Failure || earlier.thrown):
			return i
		case earlier.specificity() == givesReason && !waited:
			return fallback
		}
	}
	return fallback
}
