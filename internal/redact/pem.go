package redact

import (
	"regexp"
	"strings"
)

var (
	pemMark = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	// A key's body may carry a logger's prefix on each line, or sit on one line
	// with its newlines escaped.
	pemRun  = regexp.MustCompile(`(?:\\+[nr])?([A-Za-z0-9+/]{16,}=*)`)
	pemTail = regexp.MustCompile(`(?:^|\s|\\n)([A-Za-z0-9+/]+=*)(?:\s|\\+[nr])*$`)
)

// maskPEM masks the bodies of private keys. The tail of a log may have lost a
// key's first line, and a crash may have cut off its last.
func maskPEM(s string) string {
	if !strings.Contains(s, "PRIVATE KEY") {
		return s
	}
	e := edits{text: s}
	marks := pemMark.FindAllStringSubmatchIndex(s, -1)
	begins := func(i int) bool { return s[marks[i][2]] == 'B' }
	for i, mark := range marks {
		switch {
		case begins(i) && i+1 < len(marks):
			maskBody(&e, mark[1], marks[i+1][0], !begins(i+1))
		case begins(i):
			maskBody(&e, mark[1], len(s), false)
		case i == 0:
			maskBody(&e, bodyStart(s, mark[0]), mark[0], true)
		}
	}
	return e.result()
}

// bodyStart walks back from a key's last line over the lines that look like its body.
func bodyStart(s string, end int) int {
	start := strings.LastIndexByte(s[:end], '\n') + 1
	for start > 0 {
		previous := strings.LastIndexByte(s[:start-1], '\n') + 1
		line := strings.TrimSpace(s[previous:start])
		if !every(line, func(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }) {
			break
		}
		start = previous
	}
	return start
}

func maskBody(e *edits, start, end int, closed bool) {
	body := e.text[start:end]
	found := false
	for _, m := range pemRun.FindAllStringSubmatchIndex(body, -1) {
		// With no last line, the text may be a message that only quotes the first.
		if run := body[m[2]:m[3]]; closed || looksRandom(run) || len(run) >= 64 && run != strings.ToLower(run) {
			e.replace(start+m[2], start+m[3], Mask)
			found = true
		}
	}
	// What comes before the last mark on its own line is a logger's prefix.
	if last := strings.LastIndexByte(body, '\n'); last >= 0 {
		body = body[:last]
	}
	if m := pemTail.FindStringSubmatchIndex(body); closed && found && m != nil {
		e.replace(start+m[2], start+m[3], Mask)
	}
}
