package logread

import (
	"encoding/json"
	"strings"
)

// record is what matters in a JSON, logfmt or klog line.
type record struct {
	level           level
	clock           clock
	msg, err, stack string
	fields, because string
}

func (r *record) text() string {
	text := r.msg
	switch {
	case text == "" || strings.Contains(r.err, text):
		text = r.err
	case !strings.Contains(text, r.err):
		text += ": " + r.err
	}
	text += r.because
	if r.stack != "" {
		text += "\n" + r.stack
	}
	return text
}

func parseRecord(s string) (record, bool) {
	var r record
	switch {
	case strings.HasPrefix(s, `{"`) || strings.HasPrefix(s, `{ "`):
		r.readJSON(s[1:], "")
	case isKlog(s):
		r.readKlog(s)
	case isLogfmt(s):
		r.readLogfmt(s)
	}
	return r, r.msg != "" || r.err != ""
}

func (r *record) set(key, value string) {
	switch key = strings.ToLower(key); key {
	case "level", "lvl", "severity", "levelname", "log.level", "loglevel", "level_name", "@l", "@level", "s":
		if found := recordLevel(value); found != unlevelled {
			r.level = found
		}
	case "time", "ts", "timestamp", "@timestamp", "@t", "t", "asctime":
		r.clock, _, _ = findClock(value)
	case "msg", "message", "@m", "@mt", "@message", "event", "log", "fields.message":
		if r.msg == "" || key != "event" {
			r.msg = strings.TrimRight(value, "\n")
		}
	case "error", "err", "reason", "cause", "error.message", "err.message", "exception.message", "error.msg", "attr.error", "fields.error":
		if value != "<nil>" && value != "null" && value != "" && (r.err == "" || key != "reason") {
			r.err = value
		}
	case "stack", "stacktrace", "stack_trace", "exception", "exc_info", "traceback", "@x", "err.stack", "error.stack", "error.stack_trace":
		if value != "null" {
			r.stack = value
		}
	default:
		// An error object may say why in its cause, at any depth.
		if outer, _, nested := strings.Cut(key, "."); nested && errorKeys.Has(outer) && reasonKeys.Has(key[strings.LastIndexByte(key, '.')+1:]) {
			if !strings.Contains(r.because, value) && len(r.because) < maxText {
				r.because += ": " + value
			}
			return
		}
		if key = key[strings.LastIndexByte(key, '.')+1:]; fieldKeys.Has(key) && len(r.fields) < maxText {
			r.fields += " " + key + "=" + value
		}
	}
}

var errorKeys, reasonKeys = words(`err error exception cause`), words(`message msg cause reason detail details`)

// "hostname" is absent because loggers put the pod's own name there.
var fieldKeys = words(`addr address host port url endpoint target server upstream path file filename dir user
	env var variable key name setting`)

// recordLevel also knows the numbers of pino and bunyan, and MongoDB's letters.
func recordLevel(value string) level {
	switch value {
	case "10", "20", "30", "I", "D":
		return levelInfo
	case "40", "W":
		return levelWarn
	case "50", "E":
		return levelError
	case "60", "F":
		return levelFatal
	}
	return levelNamed(strings.ToLower(value))
}

// readJSON reads an object's members and returns what follows it. Unlike
// encoding/json it keeps what it has read when the line was cut short.
func (r *record) readJSON(s, prefix string) string {
	for {
		s = strings.TrimLeft(s, " ,")
		if !strings.HasPrefix(s, `"`) {
			return strings.TrimPrefix(s, "}")
		}
		var key, value string
		key, s = cutQuoted(s)
		switch s = strings.TrimLeft(s, " :"); {
		case strings.HasPrefix(s, `"`):
			value, s = cutQuoted(s)
			r.set(prefix+key, value)
		case strings.HasPrefix(s, "{") && prefix == "" && len(key) < 32:
			s = r.readJSON(s[1:], key+".")
		case strings.HasPrefix(s, "{"), strings.HasPrefix(s, "["):
			_, end := Nesting(s, 0)
			s = s[end:]
		default:
			end := strings.IndexAny(s, ",}")
			if end < 0 {
				return ""
			}
			r.set(prefix+key, strings.TrimSpace(s[:end]))
			s = s[end:]
		}
	}
}

// Nesting follows the brackets of a line of JSON that starts at a depth, and says where in it the outermost one closes.
func Nesting(line string, depth int) (after, end int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return 0, i + 1
			}
		}
	}
	return depth, len(line)
}

// cutQuoted decodes the double-quoted string that s starts with.
func cutQuoted(s string) (value, rest string) {
	escaped := false
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			var decoded string
			if escaped && json.Unmarshal([]byte(s[:i+1]), &decoded) == nil {
				return decoded, s[i+1:]
			}
			return s[1:i], s[i+1:]
		}
	}
	return s[1:], ""
}

func isLogfmt(s string) bool {
	key, _, ok := strings.Cut(s, "=")
	return ok && madeOf(key, "_.@") && (strings.Contains(s, "msg=") || strings.Contains(s, "level=") || strings.Contains(s, "message="))
}

func (r *record) readLogfmt(s string) {
	for {
		key, rest, ok := strings.Cut(s, "=")
		if !ok {
			return
		}
		var value string
		if strings.HasPrefix(rest, `"`) {
			value, s = cutQuoted(rest)
		} else {
			value, s, _ = strings.Cut(rest, " ")
		}
		r.set(key[strings.LastIndexByte(key, ' ')+1:], value)
	}
}

// isKlog matches the header "E0102 15:04:05.000000".
func isKlog(s string) bool {
	return len(s) > 14 && strings.IndexByte("IWEF", s[0]) >= 0 && number(s[1:5]) > 0 && s[5] == ' ' && s[8] == ':'
}

func (r *record) readKlog(s string) {
	r.clock, _, _ = findClock(s)
	_, r.msg, _ = strings.Cut(s, "] ")
	if strings.HasPrefix(r.msg, `"`) {
		msg, pairs := cutQuoted(r.msg)
		r.readLogfmt(pairs)
		r.msg = msg
	}
	r.level = recordLevel(s[:1])
}
