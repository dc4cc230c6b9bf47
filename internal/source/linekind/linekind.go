// Package linekind judges a line that no reader took. Such a line counts as unread,
// and may hide a pod, unless it is plainly a sentence, a prompt or a line of a log.
package linekind

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// longestLine is far past the longest paragraph.
	longestLine = 8 << 10
	longestWord = 24
	// fewestWords make a sentence of a line that also names a status or has a key.
	fewestWords = 4
)

var (
	// fields are the keys of JSON, YAML and describe that only a pod has.
	fields = []string{"ontainerStatuses", "restartCount", "Restart Count", "Last State:", "qosClass", "QoS Class:"}
	// row is the READY and STATUS of a table's row, whatever is around and between them.
	row           = regexp.MustCompile(`(?:^|[\s,;|">])\d{1,3}/\d{1,3}[\s,;|"]+(?:Init:|(?:` + statuses + `)\b)`)
	podStartWords = []string{"Pod", "Stat", "READY"}
	// podStart is the first line of a pod's YAML, or a line of its description that says how it is.
	podStart = regexp.MustCompile(`^[\s>-]*(?:"?kind"?: *"?Pod(?:List)?"?,?$|(?:Status|State):\s*(?:Pending|Running|Terminating|Waiting|Terminated)\b|NAME\W+READY\W+STATUS)`)

	status = regexp.MustCompile(`^(?:Init:|(?:` + statuses + `)$|\d{1,3}/\d{1,3}$)`)
	key    = regexp.MustCompile(`^(?:- )?([A-Za-z][\w./-]*(?: [A-Z]\w*){0,2}):(?:\s|$)`)
	// elision is an author's mark for lines left out.
	elision = regexp.MustCompile(`(?i)^(?:#|//)? ?[\[(<]? ?(?:\.{3,}|…|[-.… ]*(?:output |lines |rest )?(?:snip|snipped|truncated|omitted)[-.… ]*) ?[\])>]?$`)
	// kubectlError is what kubectl says when it could not read what it was asked for.
	kubectlError = regexp.MustCompile(`^(?:Error from server(?::| \([^N])|error: |Unable to connect to the server|The connection to the server )`)
	level        = regexp.MustCompile(`^(?:[\[(<](?i:` + levels + `)[\])>]|(?:` + levels + `)\b|(?i:` + levels + `):)`)
	// terminalNoise is a prompt that nothing was typed at, an address, an image of Markdown, or kubectl's word that a thing is not there.
	terminalNoise = regexp.MustCompile(`^(?:\S*(?: \S+){0,3}? ?[$#%>❯]$|<?https?://\S+$|!?\[[^\]]*\]\(\S+\)$|Error from server \(NotFound\)|\^C$)`)
	htmlTag       = regexp.MustCompile(`</?(?:details|summary|p|br|b|i|code|pre|div)\s*/?>|<!--|-->`)
)

const levels = `TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|PANIC`

// logFields are in a log's record as JSON or as logfmt.
var logFields = []string{`"level":`, `"severity":`, `"msg":`, "level=", "msg="}

const statuses = `Running|Pending|Terminating|Completed|Succeeded|Failed|Error|Unknown|NotReady|Evicted|OOMKilled|Waiting|Terminated|` +
	`\w*BackOff|Err\w*Image\w*|\w*Container[A-Z]\w*|PodInitializing`

// describeKeys are the keys of a description that a ticket's own headings do not share.
var describeKeys = []string{
	"Name", "Node", "Status", "State", "Reason", "Ready", "Exit Code", "Containers", "Init Containers", "Container ID",
	"Conditions", "Controlled By", "Start Time", "Started", "Finished", "Limits", "Requests", "Mounts", "Replicas",
}

// outputPrefixes start what kubectl prints. A text that ends within one was cut.
var outputPrefixes = []string{"Name:", "NAMESPACE", "apiVersion:"}

// ShowsPod reports whether a line has words that only a pod's own text has. Even a log may not hold such a line unread.
func ShowsPod(line string) bool {
	if len(line) < len("0/1 Error") {
		return strings.Contains(line, "qosClass")
	}
	head := line[:min(len(line), 512)]
	return slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(line, field) }) ||
		HasFraction(head) && row.MatchString(head) ||
		slices.ContainsFunc(podStartWords, func(word string) bool { return strings.Contains(head, word) }) && podStart.MatchString(strings.TrimRight(head, " "))
}

// HasFraction reports whether a slash has a digit on each side, as READY has. It spares a pattern most lines.
func HasFraction(text string) bool {
	for {
		at := strings.IndexByte(text, '/')
		if at < 0 || at+1 == len(text) {
			return false
		}
		if at > 0 && unicode.IsDigit(rune(text[at-1])) && unicode.IsDigit(rune(text[at+1])) {
			return true
		}
		text = text[at+1:]
	}
}

// IsLog reports whether a line starts with a time or a level, as a program's log does.
func IsLog(line string) bool {
	line = strings.TrimSpace(line)
	head := line[:min(len(line), 256)]
	starts := len(line) > 4 && (hasClock(head[:min(len(head), 56)]) || level.MatchString(head[:min(len(head), 10)]) ||
		slices.ContainsFunc(logFields, func(field string) bool { return strings.Contains(head, field) }))
	return starts && !hasPodKey(head) && !kubectlError.MatchString(head)
}

// hasClock finds a time of day, as in 15:04:05.
func hasClock(text string) bool {
	for i := 2; i+5 < len(text); i++ {
		if text[i] == ':' && text[i+3] == ':' && strings.Trim(text[i-2:i+6], "0123456789:") == "" {
			return true
		}
	}
	return false
}

func hasPodKey(line string) bool {
	name := keyOf(line)
	return slices.Contains(describeKeys, name) || strings.HasSuffix(name, "Time") || strings.HasSuffix(name, "Timestamp") || strings.HasSuffix(name, "At")
}

func keyOf(line string) string {
	if name, _, ok := strings.Cut(line, ":"); ok && len(name) < 64 {
		if m := key.FindStringSubmatch(line[:min(len(line), len(name)+2)]); m != nil {
			return m[1]
		}
	}
	return ""
}

// IsElision reports whether a line stands for lines that were left out.
func IsElision(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) < longestWord && elision.MatchString(line)
}

// Ignorable reports whether a line is known to say nothing of a pod's state that a reader should have taken.
func Ignorable(line string) bool {
	line = strings.TrimSpace(line)
	switch {
	case line == "":
		return true
	case slices.ContainsFunc(outputPrefixes, func(opener string) bool { return strings.HasPrefix(opener, line) }):
		return false
	case len(line) <= longestWord && strings.Trim(line, "abcdefghijklmnopqrstuvwxyz") == "" && !IsElision(line):
		return true
	case ShowsPod(line), kubectlError.MatchString(line), IsElision(line):
		return false
	case len(line) > longestLine:
		return IsLog(line)
	case strings.ContainsAny(line, "<>"):
		return isSentence(htmlTag.ReplaceAllString(line, " ")) || IsLog(line) || terminalNoise.MatchString(line)
	}
	return isSentence(line) || IsLog(line) || terminalNoise.MatchString(line)
}

func isSentence(line string) bool {
	if line = strings.TrimSpace(line); line == "" {
		return true
	}
	if strings.ContainsAny(line[:1], `{}`) || strings.Contains(line, `":`) || strings.Trim(line, "[], ") == "" {
		return false
	}
	words, others, namesStatus := countWords(line)
	if name := keyOf(line); name != "" {
		// A ticket's form has lines such as "Kubernetes version: v1.30.3", and YAML's keys start small.
		if unicode.IsUpper(rune(name[0])) && !hasPodKey(line) && !namesStatus {
			return true
		}
		return words > fewestWords && words > others
	}
	if namesStatus || strings.Contains(line, "   ") || strings.Contains(line, "\t") {
		return words >= fewestWords && words > others
	}
	return words >= others
}

// countWords counts the words of any language, and the other runs of letters and digits. Capitals throughout make a table's heading.
func countWords(line string) (words, others int, namesStatus bool) {
	for token := range strings.FieldsSeq(line) {
		token = strings.TrimFunc(token, func(r rune) bool { return r != utf8.RuneError && (unicode.IsPunct(r) || unicode.IsSymbol(r)) })
		namesStatus = namesStatus || token != "" && token[0] <= 'Z' && status.MatchString(token)
		switch {
		case token == "":
		case isWord(token):
			words++
		default:
			others++
		}
	}
	return words, others, namesStatus
}

func isWord(token string) bool {
	for i, r := range token {
		switch {
		case r == utf8.RuneError, i > 0 && unicode.IsUpper(r):
			return false
		case r >= utf8.RuneSelf:
			// Some scripts put no space between words.
			return unicode.IsLetter(r) || unicode.IsPunct(r)
		case !unicode.IsLetter(r) && r != '\'':
			return false
		}
	}
	return len(token) <= longestWord
}
