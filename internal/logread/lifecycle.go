package logread

import (
	"cmp"
	"slices"
)

// listening lists the ports of lines such as "listening on :8080", in order of appearance.
func listening(lines []line) []int {
	const maxPorts = 32
	var ports []int
	for i := range lines {
		l := &lines[i]
		if l.flags&serving == 0 || l.flags&failing != 0 || l.level >= levelError || len(ports) == maxPorts || !saysServing(l) {
			continue
		}
		if port := servedPort(l); port != 0 && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

func saysServing(l *line) bool {
	if l.has("not listen", "bind: ", "connect", "unix socket") && !l.has("accept") {
		return false
	}
	return l.has("listen", "serving", "running on", "running at", "started on", "started at", "bound to", "running mode=") ||
		l.has("server", "http") && l.has("start") && !l.has("client", "request")
}

// servedPort also accepts the bare number of "listening on 8080".
func servedPort(l *line) int {
	return cmp.Or(findAddress(l.withFields()).port, portNumber(l.after("listening on ", "listening at ", "serving on ", "running on ")))
}

func stopping(lines []line) int {
	for i := len(lines) - 1; i >= 0; i-- {
		if l := &lines[i]; l.flags&ending != 0 && saysStopping(l) {
			return l.index
		}
	}
	return -1
}

func saysStopping(l *line) bool {
	if l.has("handler", "ctrl+c", "ctrl-c", "register", "install", "waiting for sig", "due to", "unexpected", "abnormal", "timeout is", "timeout:", "timeout=") && !l.has("received", "caught") {
		return false
	}
	return l.has("sigterm", "sigint", "sigquit", "signal 15", "signal: term", "signal terminated", "term signal", "termination signal",
		"shutdown signal", "stop signal", "shutdown request", "requested shutdown", "received shutdown", "draining", "shutdown initiated") ||
		l.has("graceful") && l.has("shut", "stop", "exit", "terminat") ||
		l.has("signal") && l.has("received", "caught", "got ") && !l.has("sigchld", "sighup", "sigsegv", "sigusr", "signal 11", "signal 6") ||
		l.has("shutting down") && l.flags&failing == 0 && l.level < levelError
}
