package logread

import "strings"

// clock is a time of day, in seconds and counted from 1. It only orders lines
// that are close together, which needs no date.
type clock int

const noClock clock = 0

// since gives the seconds from earlier to c, the short way round midnight.
func (c clock) since(earlier clock) int {
	const day = 24 * 60 * 60
	return (int(c-earlier)+day+day/2)%day - day/2
}

// findClock finds hh:mm:ss near the start of s, and gives its bounds.
func findClock(s string) (at clock, start, end int) {
	const reach = 48
	for i := 0; i+8 <= len(s) && i < reach; i++ {
		if s[i+2] != ':' || s[i+5] != ':' {
			continue
		}
		seconds, ok := 0, true
		for _, j := range [...]int{i, i + 3, i + 6} {
			ok = ok && isDigit(s[j]) && isDigit(s[j+1])
			seconds = seconds*60 + int(s[j]-'0')*10 + int(s[j+1]-'0')
		}
		if ok {
			return clock(seconds + 1), i, i + 8
		}
	}
	return noClock, 0, 0
}

var calendarWords = words(`jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun t m c s x`)

// isDate reports whether s could be what precedes the time in a timestamp. The
// single letters are ISO 8601's T and the roles in Redis's "1:M" prefix.
func isDate(s string) bool {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune("0123456789 -/.:,[", r) }) {
		if !calendarWords.Has(strings.ToLower(word)) {
			return false
		}
	}
	return true
}

// cutTimestamp removes the timestamps that lead a line: the kubelet's may come
// before the program's own.
func cutTimestamp(s string) (rest string, at clock) {
	for range 2 {
		found, start, end := findClock(s)
		if found == noClock {
			break
		}
		if !isDate(s[:start]) {
			// "INFO [2026-01-02 10:00:00] ..." keeps its text and still has a time.
			if at == noClock && start < 32 {
				at = found
			}
			break
		}
		bracketed, tail := strings.HasPrefix(s, "["), s[end:]
		if i := strings.IndexByte(tail, ']'); bracketed && i >= 0 && i < 24 {
			tail = tail[i+1:]
		} else {
			tail = strings.TrimLeft(tail, "0123456789.,:+-Z")
		}
		for _, suffix := range [...]string{" UTC", " GMT", " +0000", " AM ", " PM ", " -", " |"} {
			if rest, ok := strings.CutPrefix(tail, suffix); ok && (strings.HasPrefix(rest, " ") || suffix[len(suffix)-1] == ' ') {
				tail = rest
			}
		}
		// One blank separates; any more are the indentation of a stack frame.
		if tail != "" && (tail[0] == ' ' || tail[0] == '\t') {
			tail = tail[1:]
		}
		// The kubelet stamps frames too, so its time says nothing about where a record starts.
		if kubelet := start == 11 && len(s) > 30 && s[10] == 'T' && s[19] == '.' && s[29] == 'Z'; !kubelet {
			at = found
		}
		s = tail
	}
	return s, at
}
