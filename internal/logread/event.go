package logread

import (
	"strings"
)

// event is one report of trouble: a line, or an exception with its causes,
// frames and details.
type event struct {
	// links is the chain of causes, outermost first. A plain line has one link.
	links []chainLink
	// first and last are positions among the parsed lines.
	first, last int
	level       level
	fatality    fatality
	// thrown is set for an exception or panic, as against a logged line.
	thrown bool
	python bool
	usage  bool

	clue  Clue
	frame string
	retry bool
	// afterSignal is set just after a signal, when an exit is no sign of trouble.
	afterSignal bool
	following   followingLines
}

// chainLink is one exception of a chain.
type chainLink struct {
	head    *line
	details []*line
	// frame is the top frame in the program's own code.
	frame string
	// source is the last source line that a Python traceback echoed.
	source string
}

// fatality is how surely an event ends the process.
type fatality int

const (
	notFatal fatality = iota
	// likelyFatal events end the process unless the log shows that it went on.
	likelyFatal
	// surelyFatal events are the runtime's last words.
	surelyFatal
)

func (e *event) tail() *chainLink { return &e.links[len(e.links)-1] }

// grouper groups lines into events.
type grouper struct {
	lines  []line
	events []*event
	// open is the event that frames and causes attach to. Lines of the other
	// stream may come between, so an ordinary line does not close it.
	open    *event
	inUsage bool
}

// maxGap is how many foreign lines may interrupt a stack trace.
const maxGap = 8

func groupEvents(lines []line) []*event {
	g := grouper{lines: lines}
	for i := 0; i < len(lines); i++ {
		if g.open != nil && i-g.open.last > maxGap {
			g.open = nil
		}
		i = g.take(i)
	}
	return g.events
}

// take consumes the line at i, and perhaps more. It returns the last position consumed.
func (g *grouper) take(i int) int {
	l := &g.lines[i]
	switch {
	case l.attached:
	case startsTraceback(l):
		return g.takeTraceback(i)
	case startsGoPanic(l):
		return g.takeGoPanic(i)
	case l.flags&mayBeError != 0 && l.has("panicked at "):
		return g.takeRustPanic(i)
	case l.text == "APPLICATION FAILED TO START":
		return g.takeSpringReport(i)
	case l.starts("*** fatal config file error"):
		return g.takeRedisReport(i)
	case g.takeEchoedSource(i), g.takeTracePart(i), g.takeUsage(i):
	case isException(l):
		g.takeException(i)
	case l.level >= levelWarn, l.flags&mayBeError != 0, announcesExit(l), isShellError(l):
		g.start(i)
	}
	return i
}

func (g *grouper) start(i int) *event {
	l := &g.lines[i]
	l.attached = true
	g.open = &event{links: []chainLink{{head: l}}, first: i, last: i, level: l.level}
	g.events = append(g.events, g.open)
	return g.open
}

// attach makes the line at i a part of the open event.
func (g *grouper) attach(i int) {
	g.lines[i].attached = true
	g.open.last = max(g.open.last, i)
}

func (g *grouper) attachDetail(i int) {
	const maxDetails = 16
	g.attach(i)
	if k := g.open.tail(); len(k.details) < maxDetails {
		k.details = append(k.details, &g.lines[i])
	}
}

// takeUsage swallows help text, which is full of words like "required" and "error".
func (g *grouper) takeUsage(i int) bool {
	l := &g.lines[i]
	switch {
	case l.starts("usage:", "usage of ", "usage :") && !g.inUsage:
		g.start(i).usage = true
		g.inUsage, g.open = true, nil
	case !g.inUsage:
		return false
	case !l.indented && (l.stamped() || isException(l) || l.has("error: ", "error occurred") || badArguments(l.message).Kind != ""):
		g.inUsage = false
		return false
	}
	l.attached = true
	return true
}

// takeEchoedSource skips the source line that Node prints above a row of carets.
func (g *grouper) takeEchoedSource(i int) bool {
	carets := func(i int) bool { return i < len(g.lines) && strings.Trim(g.lines[i].text, "^~") == "" }
	if !carets(i) && (!carets(i+1) || g.lines[i].stamped() && !g.lines[i].indented) {
		return false
	}
	g.lines[i].attached = true
	return true
}

// takeSpringReport reads the paragraph under "Description:" in Spring Boot's failure analysis.
func (g *grouper) takeSpringReport(i int) int {
	const reach = 40
	end := i
	for end+1 < len(g.lines) && end-i < reach && g.lines[end+1].clock == noClock {
		end++
	}
	var report *event
	advice := false
	for j := i; j <= end; j++ {
		l := &g.lines[j]
		l.attached = true
		advice = advice || l.text == "Action:"
		switch {
		case advice:
		case report != nil:
			g.attachDetail(j)
		case j > i && g.lines[j-1].text == "Description:":
			report = g.start(j)
		}
	}
	if report == nil {
		report = g.start(i)
	}
	report.level, report.fatality, report.last = levelFatal, surelyFatal, end
	return end
}

// takeRedisReport reads the three lines under Redis's banner: the line number,
// the rejected line and the reason.
func (g *grouper) takeRedisReport(i int) int {
	e := g.start(i)
	e.fatality = surelyFatal
	for j := i + 1; j < len(g.lines) && j <= i+3; j++ {
		g.attachDetail(j)
	}
	return e.last
}
