package logread

import "strings"

// specificity is how much an error says about its own cause.
type specificity int

const (
	// exitNotice only announces the exit, and is never the reason for it.
	exitNotice specificity = iota
	// vague says that something failed, and not what.
	vague
	// summary says what failed, and not why.
	summary
	givesReason
)

var (
	trailerWords = words(`error err fatal critical emerg exiting exit exited exits aborting abort aborted terminating terminated
		shutting shut down shutdown stopping stopped quitting bye now with code status non-zero nonzero the a an is was has been will
		process program application app server service container worker master main command child due to of and core dumped
		context canceled cancelled closed received signal`)
	vagueWords = words(`failed failure fails giving gave up after attempt attempts tries retries retry retrying max maximum
		too many all exceeded exhausted reached limit out start startup starting boot run running launch cannot can't could not couldn't
		unable continue proceed initialization initialisation initialize init occurred unrecoverable unexpected problem manager
		see above previous errors logs log for details more timed timeout waiting deadline condition seconds in on during times crashed
		exception something went wrong no left still`)
)

func (e *event) specificity() specificity {
	if e.usage {
		return vague
	}
	head := e.tail().head
	switch {
	case e.clue.Kind == ConnectFailed && e.clue.Detail == "":
		return summary
	case e.clue.Kind != Failure:
		return givesReason
	case isBoilerplate(head):
		return exitNotice
	case head.has("cache to be synced", "caches to sync", "cache to sync", "sync cache", "informer to sync", "leader election lost", "leaderelection lost",
		"context canceled", "returned non-zero exit status", "worker failed to boot", "error: command failed", "could not create the java virtual machine"):
		return vague
	}
	if head.has("contains errors") {
		return summary
	}
	if s := wordSpecificity(head.lower); s != givesReason || e.thrown && !head.has("connect", "giving up", "gave up", "attempts", "retries") {
		return s
	}
	// A reason follows a colon: "cannot start: no licence".
	if _, rest, ok := head.cut("failed", "unable to", "cannot", "can't", "could not", "couldn't", "giving up", "gave up",
		"unreachable", "not reachable", "unavailable", "not available", "not ready", "timed out", "never became", "did not become"); ok {
		if _, reason, ok := rest.cut(": "); !ok || wordSpecificity(reason.lower) != givesReason {
			return summary
		}
	}
	return givesReason
}

// wordSpecificity judges a message by whether any of its words says something.
// Counters, logger names and a leading program name do not.
func wordSpecificity(lower string) specificity {
	s, n := exitNotice, 0
	for field := range strings.FieldsSeq(lower) {
		word := bare(field)
		switch n++; {
		case vagueWords.Has(word):
			s = vague
		case trailerWords.Has(word), strings.Trim(word, "-|*#:=") == "", word[0] < 0x80 && !isLetter(word[0]) && word[0] != '/':
		case field[0] == '[', n <= 2 && strings.HasSuffix(field, ":") && len(field) < len(lower)-1, n <= 6 && strings.Count(word, ".") > 1:
		default:
			return givesReason
		}
	}
	return s
}

// isBoilerplate reports what launchers print after any failure of their child.
func isBoilerplate(l *line) bool {
	if l.starts("npm err", "npm notice") {
		return !l.has("missing script")
	}
	return l.starts("error command failed", "info visit ", "make: ***", "elifecycle", "[nodemon]",
		"more details here", "for more information", "curl failed to verify", "establish a secure connection to it", "how to fix it, please") ||
		l.has("--help' for", `--help" for`, "--help for", "-h for help", "compilation aborted", "to pass options in shebang",
			"a fatal exception has occurred", "exited with code", "exited with status")
}
