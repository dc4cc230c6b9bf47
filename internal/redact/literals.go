package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Literals are credentials known by value, to be masked wherever a program
// echoes them. The zero value knows none.
type Literals struct{ values []string }

// Passwords that are also the words of error messages. Masking "postgres"
// everywhere would hide the host and the user, and give the password away.
var commonWords = set(`password secret postgres postgresql mariadb mongodb rabbitmq elastic keycloak grafana
	default example database service invalid unknown missing required`)

// Learn notes the parts of original that were masked to make masked. A plain word
// that also occurs in visible, the text that stays readable, is passed over.
func (l *Literals) Learn(original, masked string, visible func() string) {
	if original == masked {
		return
	}
	kept := strings.Split(masked, Mask)
	rest, ok := strings.CutPrefix(original, kept[0])
	for i := 1; ok && i < len(kept); i++ {
		var value string
		if i == len(kept)-1 {
			value, ok = strings.CutSuffix(rest, kept[i])
		} else {
			value, rest, ok = strings.Cut(rest, kept[i])
		}
		if ok {
			l.add(value, visible)
		}
	}
}

func (l *Literals) add(value string, visible func() string) {
	const shortest = 6
	value = strings.TrimSpace(value)
	if len(value) < shortest || strings.Contains(value, "\n") || strings.Contains(Mask, value) || slices.Contains(l.values, value) {
		return
	}
	if (isSentenceWord(value) || isObjectName(value)) && (commonWords[strings.ToLower(value)] || strings.Contains(visible(), value)) {
		return
	}
	l.values = append(l.values, value)
	// Longest first, in case one holds another.
	slices.SortFunc(l.values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
}

// Empty reports whether no credential is known.
func (l *Literals) Empty() bool { return len(l.values) == 0 }

// Mask masks the known credentials in s.
func (l *Literals) Mask(s string) string {
	for _, value := range l.values {
		// A word or a number may be part of a longer one by chance.
		mustStandAlone := isSentenceWord(value) || every(value, isDigit)
		e := edits{text: s}
		for from := 0; ; {
			n := strings.Index(s[from:], value)
			if n < 0 {
				break
			}
			start, end := from+n, from+n+len(value)
			if !mustStandAlone || (start == 0 || !isAlnum(s[start-1])) && (end == len(s) || !isAlnum(s[end])) {
				e.replace(start, end, Mask)
			}
			from = end
		}
		s = e.result()
	}
	return s
}
