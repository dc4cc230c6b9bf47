package logread

// around lists the lines just above an event, nearest first, and then those
// just below, where a line of the other stream may have landed.
func around(e *event, lines []line) (near []*line) {
	const above, below = 6, 2
	for i := e.first - 1; i >= max(0, e.first-above); i-- {
		near = append(near, &lines[i])
	}
	for i := e.last + 1; i < min(len(lines), e.last+1+below); i++ {
		near = append(near, &lines[i])
	}
	return near
}

func (l *line) withFields() message {
	if l.fields == "" {
		return l.message
	}
	return newMessage(l.text + l.fields)
}

// nearbyAddress finds the address in a line such as "connecting to db:5432".
func nearbyAddress(e *event, lines []line) address {
	own := e.clue.address()
	// The certificate may be a local file, so only an adjacent line is trusted.
	adjacentOnly := e.clue.Kind == TLSFailure
	for _, l := range around(e, lines) {
		if adjacentOnly && e.first > 0 && l != &lines[e.first-1] {
			break
		}
		if isSuccess(l) && l.has("connect") {
			// What lies beyond is about a connection that was made.
			break
		}
		if !l.has("connect", "dial", "waiting for", "trying", "reach", "contacting", "checking", "fetching", "calling", "resolving", "verbind", "conect") ||
			l.flags&serving != 0 && saysServing(l) || isOptionalFeature(l) {
			continue
		}
		a := findAddress(l.withFields())
		if a == (address{}) || own.host != "" && a.host != own.host || l.index > e.clue.Index && l.flags&failing != 0 && own != (address{}) {
			continue
		}
		// An IP address says nothing of which name it came from, unless the ports agree.
		if own.ip != "" && (a.ip != "" && a.ip != own.ip || own.port != 0 && a.port != own.port) {
			break
		}
		return a
	}
	return address{}
}

func nearbyPort(e *event, lines []line) int {
	for _, l := range around(e, lines) {
		if l.has("listen", "bind", "port", "serving", "starting") {
			if port := servedPort(l); port != 0 {
				return port
			}
		}
	}
	return 0
}

// nearbySetting finds the variable or file that a parse error is about: in the
// source line of a traceback, or in a line such as "loading /etc/app.yaml".
func nearbySetting(e *event, lines []line) (name, path string) {
	if _, call, ok := newMessage(e.links[0].source).cut("environ", "getenv"); ok {
		return quoted(call.text), ""
	}
	if e.clue.Value != "" && e.clue.LineNumber == 0 {
		return "", ""
	}
	for _, l := range around(e, lines) {
		if l.has("loaded", "parsed") {
			break
		}
		if l.has("load", "read", "pars", "config") && !isFrame(l) && !l.starts(`file "`) {
			if path, _ := findConfigFile(l.withFields().text); path != "" {
				return "", path
			}
		}
	}
	return "", ""
}
