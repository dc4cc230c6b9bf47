package logread

import (
	"strings"
	"sync"
)

// keywordFlags is a set of hints from a line's words. One pass finds them all, and
// spares most lines every later search.
type keywordFlags uint8

const (
	// mayBeError lines may have a specific kind.
	mayBeError keywordFlags = 1 << iota
	// failing lines report a failure even with no level and no specific kind.
	failing
	retrying
	succeeding
	// announcing lines say what is about to happen.
	announcing
	serving
	ending
)

var keywords = sync.OnceValue(func() map[string]keywordFlags {
	table := map[string]keywordFlags{}
	for c, list := range map[keywordFlags]string{
		mayBeError | failing: `error err failed failure fails fatal cannot can't cant couldn't unable denied refused invalid
			exception panic panicked aborted unreachable forbidden unauthorized corrupt corrupted crashed illegal
			segmentation segfault killed giving gave malformed unsupported assertion mismatch violation`,
		mayBeError: `not no missing required requires unknown unrecognized unrecognised unexpected undefined unset unbound
			empty bad must timeout timed expired read-only readonly already many exceeded exhausted out nxdomain servfail
			wrongpass noauth self-signed isn't doesn't need needs please set unavailable rejected incorrect wrong expected usage`,
		retrying: `retry retrying retries attempt attempts waiting reconnecting reconnect again sleeping backoff yet`,
		succeeding: `connected established succeeded successfully successful success ready listening serving started
			recovered reconnected up ok available reachable synced`,
		announcing: `starting connecting loading initializing initialising booting launching running checking opening reading
			writing creating preparing using trying dialing fetching resolving version applying binding contacting`,
		serving: `listening listen listens serving running started bound starting`,
		ending: `shutting shutdown stopping stopped terminating draining sigterm sigint sigquit signal graceful gracefully exiting exit exited
			aborting abort closing closed bye goodbye quitting terminated shut cleanup cleaning`,
	} {
		for w := range strings.FieldsSeq(list) {
			table[w] |= c
		}
	}
	return table
})

// findKeywords splits at blanks and punctuation but not inside paths or key=value,
// so that "error.log" and "failed=0" are no failures.
func findKeywords(lower string) keywordFlags {
	table := keywords()
	var flags keywordFlags
	previous := ""
	for i := 0; i < len(lower); i++ {
		start := i
		for i < len(lower) && !isWordBoundary(lower[i]) {
			i++
		}
		word := strings.TrimRight(lower[start:i], ".'")
		if word == "" {
			continue
		}
		found := table[word]
		switch {
		case found&mayBeError != 0 && (previous == "0" || previous == "no" || previous == "without" || lower[i:] == ": 0" || strings.HasPrefix(lower[i:], ": 0,")):
			found = 0
		case word == "not" && previous == "could", previous == "bad" && (word == "value" || word == "config"), word == "found" && previous == "not", word == "out" && previous == "timed":
			found |= failing
		case word == "up" && previous != "is":
			found = 0
		case found == 0 && isErrorName(word):
			found = mayBeError
		}
		flags |= found
		previous = word
	}
	return flags
}

func isWordBoundary(c byte) bool {
	return c == ' ' || !isLetter(c) && strings.IndexByte(`:,;()[]"!?`, c) >= 0
}

var errnoNames = words(`econnrefused etimedout ehostunreach enetunreach enotfound eai_again eai_noname erofs eaddrinuse
	eacces eperm enospc edquot emfile enfile enoent errno`)

func isErrorName(word string) bool {
	word = strings.TrimPrefix(word, "'")
	return strings.HasSuffix(word, "error") || strings.HasSuffix(word, "exception") || word != "" && word[0] == 'e' && errnoNames.Has(word)
}
