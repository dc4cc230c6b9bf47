package logread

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
