package logread

import (
	"cmp"
	"slices"
	"strings"
)

func startsTraceback(l *line) bool {
	// The second form is a traceback whose top was cut off, or a SyntaxError.
	return strings.HasSuffix(l.lower, "traceback (most recent call last):") || l.starts(`file "`) && l.has(`", line `)
}

func joinsTracebacks(l *line) bool {
	return l.starts("during handling of the above exception", "the above exception was the direct cause")
}

// takeTraceback reads one traceback and those chained to it.
func (g *grouper) takeTraceback(start int) int {
	var links []chainLink
	end := start
	for {
		k, last := g.readTraceback(end)
		if end = last; k.head == nil {
			break
		}
		links = append(links, k)
		if end+2 >= len(g.lines) || !joinsTracebacks(&g.lines[end+1]) {
			break
		}
		g.lines[end+1].attached = true
		end += 2
	}
	if len(links) == 0 {
		return end
	}
	slices.Reverse(links)
	e := &event{links: links, first: start, last: end, thrown: true, python: true, fatality: likelyFatal}
	if start > 0 {
		// Under these lines a traceback is only being shown, and the process may go on.
		switch above := &g.lines[start-1]; {
		case above.starts("exception ignored"):
			e.fatality, e.level = notFatal, levelWarn
		case above.starts("exception in thread", "exception occurred during"), above.level == levelError:
			e.fatality = notFatal
		case above.level == levelWarn && g.loggedAfter(end):
			e.fatality, e.level = notFatal, levelWarn
		}
	}
	g.events, g.open = append(g.events, e), e
	return end
}

// loggedAfter reports whether a logger or an error follows. Unlike buffered
// standard output, those lines cannot have been written before the traceback.
func (g *grouper) loggedAfter(end int) bool {
	if end+1 == len(g.lines) {
		return false
	}
	next := &g.lines[end+1]
	return next.clock != noClock && next.flags&ending == 0 || !next.stamped() && next.flags&mayBeError != 0 && !isTolerated(next)
}

func (g *grouper) readTraceback(start int) (k chainLink, end int) {
	gap := 0
	for end = start; end < len(g.lines) && gap <= maxGap; end++ {
		l := &g.lines[end]
		text, grouped := strings.CutPrefix(l.text, "| ")
		text = strings.TrimSpace(text)
		switch {
		case strings.HasPrefix(text, `File "`):
			k.source = ""
			k.frame = cmp.Or(pythonFrame(text), k.frame)
		case (!l.indented || grouped && !strings.HasPrefix(l.text, "|  ")) && isPythonException(text) && !strings.HasPrefix(text, "ExceptionGroup"):
			k.head, l.attached = l, true
			return k, g.readPythonDetails(&k, end)
		case l.indented || end == start:
			if k.source == "" {
				k.source = text
			}
			// os.environ raises from its own frame, below the program's.
			if strings.Contains(text, "raise KeyError(key)") && end > 0 && g.lines[end-1].has("/os.py") {
				k.source = "environ"
			}
		default:
			gap++
			continue
		}
		if strings.Contains(text, `"<frozen os>"`) {
			k.source = "environ"
		}
		l.attached, gap = true, 0
	}
	return k, max(start, end-1-gap)
}

func isPythonException(text string) bool {
	class, _, _ := strings.Cut(text, ":")
	if !madeOf(class, "._<>") || levelNamed(strings.ToLower(class)) != unlevelled && class != "Error" {
		return false
	}
	// Standard-library classes such as socket.gaierror are in lower case.
	return strings.Contains(class, ".") && isLetter(class[len(class)-1]) || isUpper(class[0]) && class != strings.ToUpper(class)
}

// readPythonDetails takes the rest of a message of several lines. Buffered
// standard output lands here too, so an unindented line must earn its place.
func (g *grouper) readPythonDetails(k *chainLink, head int) int {
	const reach = 24
	end := head
	for j := head + 1; j < len(g.lines) && j <= head+reach; j++ {
		l := &g.lines[j]
		heading := j+1 < len(g.lines) && g.lines[j+1].indented
		if l.clock != noClock || startsTraceback(l) || joinsTracebacks(l) ||
			!l.indented && !heading && !l.starts("(background on", "connection to server") {
			break
		}
		l.attached, end = true, j
		if !l.has("background on", "for further information") {
			k.details = append(k.details, l)
		}
	}
	return end
}

func pythonFrame(text string) string {
	file, rest, _ := strings.Cut(strings.TrimPrefix(text, `File "`), `", line `)
	if isLibraryFile(file) {
		return ""
	}
	lineNumber, function, _ := strings.Cut(rest, ", in ")
	return formatFrame(function, file+":"+lineNumber)
}
