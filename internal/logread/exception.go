package logread

import (
	"slices"
	"strings"
)

// isException reports whether the line is the head of an exception in Java,
// .NET, Node, Ruby or PHP, or of a Python one that lost its traceback.
func isException(l *line) bool {
	if l.starts("exception in thread ", "unhandled exception", "uncaught ") || isRubyException(l) {
		return true
	}
	return l.flags&mayBeError != 0 && l.has("fatal error: ") && l.has(" uncaught ") || startsWithClass(l.text)
}

func startsWithClass(s string) bool {
	s = strings.TrimPrefix(s, "[")
	end := strings.IndexAny(s, ": ")
	if end < 0 {
		end = len(s)
	}
	class, rest := s[:end], s[end:]
	if !strings.HasSuffix(class, "Error") && !strings.HasSuffix(class, "Exception") || !madeOf(class, `._$\`) {
		return false
	}
	return rest == "" || rest[0] == ':' || strings.HasPrefix(rest, " [") || strings.HasPrefix(rest, " (")
}

func isRubyException(l *line) bool {
	place, _, ok := strings.Cut(l.text, ":in ")
	return ok && !l.indented && !strings.Contains(place, " ") && (strings.Contains(l.text, "': ") || strings.Contains(l.text, "`: "))
}

func (g *grouper) takeException(i int) {
	l := &g.lines[i]
	if isRubyException(l) && g.open != nil && g.open.last == i-1 && isRubyException(g.open.links[0].head) {
		g.addCause(i)
		g.addFrame(i)
		return
	}
	e := g.start(i)
	e.thrown = true
	switch {
	case l.starts(`exception in thread "main"`, "unhandled exception"), l.has("fatal error: "):
		e.fatality = surelyFatal
	case isRubyException(l):
		e.fatality = likelyFatal
		g.addFrame(i)
	case i > 0 && g.lines[i-1].level == levelWarn && g.framesFollow(i) > 0 && strings.Contains(firstItem(l.text), "."):
		// The JVM and .NET label what nobody caught, so this one belongs to the warning.
		e.level = levelWarn
	}
	// A message of several lines runs on, unindented, until the first frame.
	for j, end := i+1, g.framesFollow(i); j < end; j++ {
		if _, isCause := causeText(&g.lines[j]); !isCause && !g.lines[j].indented {
			g.attachDetail(j)
		}
	}
}

// framesFollow gives the position of the first frame of the exception at i, or 0.
func (g *grouper) framesFollow(i int) int {
	for j := i + 1; j < len(g.lines) && j <= i+maxGap; j++ {
		l := &g.lines[j]
		if isFrame(l) {
			return j
		}
		if l.stamped() || isException(l) {
			break
		}
	}
	return 0
}

// takeTracePart attaches a frame, cause or detail to the open event.
func (g *grouper) takeTracePart(i int) bool {
	l := &g.lines[i]
	_, isCause := causeText(l)
	switch {
	case l.starts("node.js v"):
		l.attached = true
		if g.open != nil {
			g.open.fatality = surelyFatal
		}
	case isFrame(l) || isTraceFiller(l):
		l.attached = true
		if g.open != nil {
			g.addFrame(i)
		}
	case g.open == nil && isCause:
		// The head has scrolled out of the log.
		g.start(i).thrown = true
	case g.open == nil:
		return false
	case isCause, l.indented && g.open.thrown && startsWithClass(l.text):
		g.addCause(i)
	case l.indented && l.clock == noClock && g.open.last == i-1 && (g.open.thrown || g.open.level >= levelWarn || g.lines[g.open.first].flags&failing != 0):
		g.attachDetail(i)
	default:
		return false
	}
	return true
}

func causeText(l *line) (message, bool) {
	for _, prefix := range [...]string{"caused by:", "---> ", "[cause]:", "cause: ", "next "} {
		if l.starts(prefix) {
			rest := l.from(len(prefix))
			return rest, prefix != "next " || startsWithClass(rest.text)
		}
	}
	return l.message, false
}

func (g *grouper) addCause(i int) {
	g.attach(i)
	if l := &g.lines[i]; l.lower != "caused by:" {
		g.open.links = append(g.open.links, chainLink{head: l})
		g.open.thrown = true
	}
}

func (g *grouper) addFrame(i int) {
	g.attach(i)
	if k := g.open.tail(); k.frame == "" {
		k.frame = ownFrame(g.lines[i].text)
	}
}

func isFrame(l *line) bool {
	switch {
	case l.starts("at ", "bei ", "à ", "en ", "在 ", "в "):
		return l.indented || strings.HasSuffix(l.text, ")")
	case l.starts("from "):
		return l.has(":in ")
	case l.starts("#"):
		return len(l.text) > 2 && isDigit(l.text[1]) && l.has(".php", "{main}", "[internal")
	}
	return l.indented && l.starts("/") && l.has(".go:")
}

func isTraceFiller(l *line) bool {
	return l.starts("stack trace:", "--- end of ", "require stack:", "thrown in ", "suppressed: ", "emitted 'error' event") ||
		l.starts("... ") && l.has(" more", " omitted", " lines matching", " levels") ||
		slices.Contains([]string{"}", "]", "},", "],"}, l.text) || strings.Trim(l.text, "*-=") == ""
}

// Names that start so belong to a runtime or to a framework that calls the program.
var libraryNamespaces = []string{
	"java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "kotlin.", "kotlinx.", "scala.", "org.springframework.",
	"org.apache.", "org.hibernate.", "org.postgresql.", "org.eclipse.", "org.flywaydb.", "org.yaml.", "com.mysql.",
	"com.mongodb.", "com.zaxxer.", "com.fasterxml.", "com.google.", "io.netty.", "io.lettuce.", "io.quarkus.",
	"io.grpc.", "reactor.", "redis.clients.", "okhttp3.", "System.", "Microsoft.", "Npgsql.", "StackExchange.", "Interop.",
}

func isLibraryFile(path string) bool {
	return message{lower: path}.has("node_modules/", "node:", "site-packages/", "dist-packages/", "/lib/python", "<frozen ",
		"/gems/", "/lib/ruby/", "<internal:", "/vendor/", "/rustc/", "/.cargo/", "<anonymous>") ||
		strings.HasPrefix(path, "internal/") || strings.HasPrefix(path, "library/")
}

func formatFrame(function, place string) string {
	if function == "" || place == "" {
		return function + place
	}
	return function + " (" + place + ")"
}

// ownFrame rewrites a Java, .NET, Node, Ruby or PHP frame as "function (file:line)".
// It gives "" for a frame in a library, and for text that is no frame.
func ownFrame(text string) string {
	function, place := splitFrame(text)
	if isLibraryFile(place) || slices.ContainsFunc(libraryNamespaces, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
		return ""
	}
	return formatFrame(function, place)
}

func splitFrame(text string) (function, place string) {
	if place, rest, ok := strings.Cut(strings.TrimPrefix(text, "from "), ":in "); ok {
		return firstItem(rest), place
	}
	marker, rest, _ := strings.Cut(strings.TrimSuffix(text, " {"), " ")
	if strings.HasPrefix(marker, "#") {
		file, call, ok := strings.Cut(rest, "): ")
		if !ok {
			return "", ""
		}
		function, _, _ = strings.Cut(call, "(")
		return function, strings.Replace(file, "(", ":", 1)
	}
	if marker == "" || !isLetter(marker[0]) && marker[0] < 0x80 || len(marker) > 3 {
		return "", ""
	}
	function, inner, ok := strings.Cut(strings.TrimPrefix(rest, "async "), "(")
	if !ok {
		return "", function
	}
	place, suffix, _ := strings.Cut(inner, ")")
	if file, ok := strings.CutPrefix(suffix, " in "); ok {
		place = strings.Replace(file, ":line ", ":", 1)
	} else if !strings.Contains(place, ":") {
		if strings.HasSuffix(function, " ") {
			return "", ""
		}
		place = ""
	}
	// Java puts a module or class loader before the name: "java.base/java.net.Socket".
	return strings.TrimSpace(function[strings.LastIndexByte(function, '/')+1:]), place
}
