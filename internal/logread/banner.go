package logread

import "strings"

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
