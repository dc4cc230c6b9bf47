package redact

import (
	"regexp"
	"strings"
)

// code matches the start of an expression, as in a traceback's line of source.
var code = regexp.MustCompile(`^([A-Za-z_][A-Za-z_.:]*[(\[]|(process\.env|self|config|settings)\.)`)

// secret decides whether a pair's value is a credential, or the next words of a message.
func (p *pair) secret(s string, st style) bool {
	value := s[p.start:p.end]
	switch {
	case isNotCredential(p.kind, value), isWorkingDirectory(p.name, value), strings.HasPrefix(value, Mask+"@"), value == p.name:
		return false
	case p.kind == ambiguous && p.separator == ':' && len(value) < 4:
		// A parser's "unexpected token".
		return false
	case !p.quotedValue && (value[0] == '{' || value[0] == '[' || value[0] == '(' || isBlockMark(value)):
		return false
	case st == freeText && p.kind == ambiguous && isObjectName(value):
		return false
	case st == freeText && p.kind <= qualified && !p.quotedName && p.separator == ':' && isSentenceWord(value):
		return false
	case p.quotedValue:
		return !strings.HasPrefix(s[p.end:], `" not found`) && (p.separator != ':' || !p.endsPath(s))
	case p.separator == ' ':
		// Usage texts and complaints about a flag go on in words.
		if !isAlnum(value[0]) {
			return p.kind >= token && len(value) > 3 && strings.IndexByte("<>|&`(", value[0]) < 0 && !isFlag(value, p.kind)
		}
		return !isSentenceWord(value) || len(value) >= shortestKey && every(value, isLetter) || p.kind == password && !afterFlag[strings.ToLower(value)]
	case p.separator == '=':
		return s[p.at-1] != ' ' || !code.MatchString(value)
	}
	return p.secretAfterColon(s, value)
}

var afterFlag = set(`is are was must or and not to for flag option argument requires required needs cannot can
	string value password on via in with when if should instead`)

func isBlockMark(value string) bool { return len(value) <= 2 && (value[0] == '|' || value[0] == '>') }

// endsPath reports whether the name is the tail of a path, an image or a user name.
func (p *pair) endsPath(s string) bool {
	return p.nameStart > 0 && strings.IndexByte("/~:@", s[p.nameStart-1]) >= 0
}

// secretAfterColon judges an unquoted value after a colon, which is also how
// errors are chained, ports are given and images are tagged.
func (p *pair) secretAfterColon(s, value string) bool {
	tight := p.start == p.at+1
	switch {
	case p.endsPath(s), s[p.at-1] == ' ', strings.HasSuffix(value, ":"), statusWords[strings.ToLower(strings.TrimRight(value, ".!"))]:
		return false
	case tight && !p.quotedName:
		// Go prints a struct as {User:shop Password:hunter2}.
		named := p.kind == password && !strings.ContainsAny(p.name, "-.") || isUpper(p.name[0])
		return named && (isAlnum(value[0]) || value[0] == '/' && !strings.HasPrefix(value, "//")) && (len(value) > len("65535") || !every(value, isDigit))
	case !isSentenceWord(value):
		return p.kind == password || len(value) >= 6 && strings.Trim(value, "0123456789.:") != "" || p.quotedName && p.kind == token
	}
	if rest := s[p.end:]; len(rest) > 1 && rest[0] == ' ' && rest[1] > ' ' && rest[1] != '#' && !startsPair(rest[1:wordEnd(rest, 1, " ")]) {
		// The first of several words.
		return p.kind == authorization && len(value) >= 16
	}
	return p.kind >= token || p.startsLine(s) || len(value) >= 20
}

func (p *pair) startsLine(s string) bool {
	before := strings.TrimRight(s[:p.nameStart], " \t-")
	return before == "" || strings.HasSuffix(before, "\n")
}
