package redact

import (
	"regexp"
	"strings"
)

// setting matches a line that holds one name and its value, with a colon, an
// equals sign or, as in redis.conf, only a space between them.
var setting = regexp.MustCompile(`^([ \t]*(?:- )?)([\w.-]+)([ \t]*[:=][ \t]+|=|[ \t]+)(\S.*?)[ \t\r]*$`)

// maskConfigLines masks what only a line's shape gives away: a value of several
// words, and a YAML block under a secret name.
func maskConfigLines(s string) string {
	lines := strings.Split(s, "\n")
	blockIndent := -1
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		if text = strings.TrimRight(text, "\r"); text == "" {
			continue
		}
		if blockIndent >= 0 && indent > blockIndent {
			if !strings.HasPrefix(text, "-----") {
				lines[i] = line[:indent] + Mask + line[indent+len(text):]
			}
			continue
		}
		blockIndent = -1
		text = strings.TrimPrefix(text, "- ")
		kind := classify(text[:wordEnd(text, 0, " \t:=")])
		if kind < ambiguous {
			continue
		}
		m := setting.FindStringSubmatchIndex(line)
		if m == nil {
			continue
		}
		name, spaced, value := line[m[4]:m[5]], strings.TrimSpace(line[m[6]:m[7]]) == "", line[m[8]:m[9]]
		switch {
		case isBlockMark(value):
			blockIndent = m[3]
		case spaced && (kind != password || strings.Contains(value, " ") || strings.HasSuffix(name, "_pass")):
			// A sentence, or nginx's proxy_pass and its kin.
		case strings.IndexByte(`"'{[#&!=:\`, value[0]) < 0 && !strings.Contains(value, Mask) && !isNotCredential(kind, value) && !isWorkingDirectory(name, value):
			lines[i] = line[:m[8]] + Mask + line[m[9]:]
		case strings.HasPrefix(value, Mask+" ") && !strings.ContainsAny(value, "#=;|&"):
			lines[i] = line[:m[8]] + Mask + line[m[9]:]
		}
	}
	return strings.Join(lines, "\n")
}
