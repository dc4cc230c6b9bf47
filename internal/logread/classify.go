package logread

import (
	"cmp"
	"slices"
	"strings"
)

// classify gives a message its kind. The order matters: a message wraps its
// root cause in vaguer words, so the matchers with the surest signs go first.
func classify(m message) Clue {
	for _, match := range [...]func(message) Clue{
		apiForbidden, heapExhausted, limitReached, libraryMissing, cannotExecute, diskFull, readOnly, addressInUse,
		tlsFailure, credentialsRejected, nameNotResolved, connectFailed, badArguments, permissionDenied,
		settingMissing, configInvalid, fileMissing,
	} {
		if c := match(m); c.Kind != "" {
			return c
		}
	}
	return Clue{Kind: Failure}
}

// classifier remembers its answers, because a failing program repeats itself.
type classifier map[string]Clue

func (known classifier) classify(m message) Clue {
	c, ok := known[m.text]
	if !ok {
		c = classify(m)
		known[m.text] = c
	}
	return c
}

// classifyEvents gives each event its clue, and its level where the program gave none.
func classifyEvents(events []*event, lines []line) {
	known := classifier{}
	for _, e := range events {
		k := e.findClue(known)
		e.clue.Index, e.clue.Text = k.head.index, displayText(k.head)
		e.frame = k.frame
		for _, link := range slices.Backward(e.links) {
			e.frame = cmp.Or(e.frame, link.frame)
		}
		e.addContext(lines)
		e.setSeverity(lines)
	}
}

// findClue sets the event's clue, and returns the link that it came from.
func (e *event) findClue(known classifier) *chainLink {
	if e.usage {
		e.clue = Clue{Kind: BadArguments}
		return e.tail()
	}
	for n := range e.links {
		// A Python chain also holds exceptions that were merely being handled, so
		// there the outermost decides. Elsewhere the root cause does.
		k := &e.links[len(e.links)-1-n]
		if e.python {
			k = &e.links[n]
		}
		if e.clue = k.classify(known); e.clue.Kind != Failure || k.isBug() {
			return k
		}
	}
	if e.python {
		return &e.links[0]
	}
	return e.tail()
}

// isBug reports an exception that no configuration explains, whatever surrounds it.
func (k *chainLink) isBug() bool {
	return k.head.has("nullpointerexception", "nullreferenceexception", "nameerror:", "attributeerror:", "indexerror:", "zerodivisionerror:")
}

func (k *chainLink) classify(known classifier) Clue {
	if k.head.starts("keyerror: ") && strings.Contains(k.source, "environ") {
		return Clue{Kind: SettingMissing, Name: quoted(k.head.text)}
	}
	c := known.classify(k.head.message)
	if len(k.details) == 0 && k.head.fields == "" {
		return c
	}
	whole := known.classify(k.whole())
	if c.Kind == Failure {
		return whole
	}
	if whole.Kind == c.Kind {
		c.fillFrom(whole)
	}
	return c
}

// whole joins the head, its fields and its details into one message.
func (k *chainLink) whole() message {
	var b strings.Builder
	b.WriteString(k.head.text + k.head.fields)
	for _, d := range k.details {
		if b.Len() < maxText {
			b.WriteString(" " + d.text)
		}
	}
	return newMessage(b.String())
}

func (c *Clue) fillFrom(other Clue) {
	c.Detail, c.Name, c.Value = cmp.Or(c.Detail, other.Detail), cmp.Or(c.Name, other.Name), cmp.Or(c.Value, other.Value)
	c.Path, c.LineNumber = cmp.Or(c.Path, other.Path), cmp.Or(c.LineNumber, other.LineNumber)
	c.User = cmp.Or(c.User, other.User)
	c.addAddress(other.address())
}

func displayText(l *line) string {
	if rest, ok := causeText(l); ok && strings.TrimSpace(rest.text) != "" {
		return strings.TrimSpace(rest.text)
	}
	return l.text
}

// addContext fetches what the line left out from the rest of its chain and from
// the lines around it.
func (e *event) addContext(lines []line) {
	c := &e.clue
	switch {
	case c.Kind.remote():
		for i := range e.links {
			if len(e.links) > 1 && !c.address().complete() {
				c.addAddress(findAddress(e.links[i].whole()))
			}
		}
		if !c.address().complete() {
			c.addAddress(nearbyAddress(e, lines))
		}
	case c.Kind == AddressInUse && c.Port == 0:
		c.Port = nearbyPort(e, lines)
	case c.Kind == ConfigInvalid && c.Path == "" && c.Name == "":
		c.Name, c.Path = nearbySetting(e, lines)
	case c.Kind == Failure && isParseError(e.tail().head.message):
		if c.Name, c.Path = nearbySetting(e, lines); c.Name+c.Path != "" {
			c.Kind = ConfigInvalid
		}
	}
}

// remote reports whether the kind is about talking to another server.
func (k Kind) remote() bool {
	return k == ConnectFailed || k == NameNotResolved || k == CredentialsRejected || k == TLSFailure
}

// setSeverity settles how serious the event is. levelInfo means that it is no trouble at all.
func (e *event) setSeverity(lines []line) {
	head := e.links[0].head
	e.retry = head.flags&retrying != 0
	if next := e.last + 1; next < len(lines) && e.fatality == notFatal {
		e.retry = e.retry || lines[next].flags&retrying != 0 && lines[next].flags&failing == 0
	}
	for i := e.first; i >= max(0, e.first-maxGap) && announcesExit(head); i-- {
		e.afterSignal = e.afterSignal || lines[i].flags&ending != 0 && saysStopping(&lines[i]) && lines[i].has("sig")
	}
	if e.level == unlevelled {
		e.level = levelInfo
		if e.thrown || e.fatality != notFatal || e.clue.Kind != Failure || head.flags&failing != 0 && !isAccessLog(head) {
			e.level = levelError
		}
	}
	switch {
	case e.level < levelError || e.fatality != notFatal:
	case e.level == levelFatal && !isRefusedSession(head), endsProcess(head, e.clue):
		e.fatality = likelyFatal
	case isTolerated(head):
		e.level = levelWarn
	}
	if e.level == levelInfo && e.clue.Kind == Failure && !e.retry && !e.thrown {
		for i := e.first; i <= e.last; i++ {
			lines[i].attached = false
		}
	}
}

// isTolerated reports an error that the program says it can live with.
func isTolerated(l *line) bool {
	// The PostgreSQL image tries this on every start and ignores the result.
	if l.starts("chmod: ") && l.has("/run/") {
		return true
	}
	return isRefusedSession(l) || l.has("continuing", "ignoring", "ignored", "falling back", "fall back", "fallback to", "skipping", "non-fatal",
		"nonfatal", "not fatal", "(optional", "optional ", "using default", "using the default", "defaulting to", "defaults to",
		"will use ", ", using ", "; using ", "disabling", "proceeding", "carrying on", "disabled") &&
		!l.has("not continuing", "not proceeding", "user is disabled")
}

// isOptionalFeature reports trouble with something that programs run without.
func isOptionalFeature(l *line) bool {
	return isTolerated(l) || l.has("telemetry", "tracing", "metrics", "exporter", "statsd", "sentry", " off:")
}

func announcesExit(l *line) bool {
	return l.flags&ending != 0 && l.has("exiting", "aborting", "exit status", "exit code")
}

// endsProcess reports an error that says so, or that a shell never survives.
func endsProcess(l *line, c Clue) bool {
	switch c.Kind {
	case SettingMissing:
		if l.has("parameter not set", "parameter null", "unbound variable") {
			return true
		}
	case HeapExhausted, WrongArchitecture:
		return true
	}
	last := lastItem(l.lower)
	return last == "aborting" || last == "exiting" || l.has("giving up", "gave up")
}

// isRefusedSession reports a FATAL with which PostgreSQL ends one session of its own.
func isRefusedSession(l *line) bool {
	_, reason, ok := l.cut("] fatal:  ")
	return ok && l.starts("[") && reason.starts("the database system is ", "terminating connection", "connection to client lost",
		"password auth", "role ", `database "`, "no pg_hba.conf entry", "sorry, too many")
}

func isAccessLog(l *line) bool { return l.has(` http/1.1" `, ` http/1.0" `, ` http/2.0" `) }
