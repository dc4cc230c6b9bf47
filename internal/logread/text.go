package logread

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// message is text beside its lower-case form. Only ASCII is folded, so that an
// offset in one is an offset in the other.
type message struct{ text, lower string }

func newMessage(text string) message {
	b := []byte(text)
	for i, c := range b {
		if isUpper(c) {
			b[i] = c + 'a' - 'A'
		}
	}
	return message{text, string(b)}
}

// has reports whether any of the lower-case phrases occurs.
func (m message) has(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(m.lower, p) })
}

// names reports whether any of the symbols occurs, case and all: "EROFS" is an
// errno, and the middle of "numberOfShards" is not.
func (m message) names(symbols ...string) bool { return message{lower: m.text}.has(symbols...) }

func (m message) starts(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(m.lower, p) })
}

// cut splits around the first of the phrases, in the order given, that occurs.
func (m message) cut(phrases ...string) (before, after message, found bool) {
	for _, p := range phrases {
		if i := strings.Index(m.lower, p); i >= 0 {
			return message{m.text[:i], m.lower[:i]}, m.from(i + len(p)), true
		}
	}
	return m, message{}, false
}

func (m message) from(i int) message { return message{m.text[i:], m.lower[i:]} }

// after gives the word or quotation that follows one of the phrases.
func (m message) after(phrases ...string) string {
	_, rest, _ := m.cut(phrases...)
	return firstItem(rest.text)
}

const quotes = "\"'`‘’“”«»„"

// firstItem gives the quotation that s starts with, or else its first word.
func firstItem(s string) string {
	s = strings.TrimLeft(s, " :=")
	if inner := strings.TrimLeft(s, quotes); inner != s {
		if end := strings.IndexAny(inner, quotes); end >= 0 {
			return inner[:end]
		}
	}
	word, _, _ := strings.Cut(s, " ")
	return bare(word)
}

func lastItem(s string) string {
	s = strings.TrimRight(s, " :")
	return bare(s[strings.LastIndexByte(s, ' ')+1:])
}

// bare strips the punctuation that a sentence puts around a word.
func bare(word string) string {
	return strings.TrimRight(strings.TrimLeft(word, quotes+"([{<"), quotes+")]}>.,:;!?")
}

// quoted gives the first quotation. The apostrophe of "can't" opens none.
func quoted(s string) string {
	for i, r := range s {
		if strings.ContainsRune(quotes, r) && (i == 0 || !isLetter(s[i-1])) {
			return firstItem(s[i:])
		}
	}
	return ""
}

// number gives the value of a plain decimal of sensible size, or 0.
func number(s string) int {
	if len(s) > 9 || strings.Trim(s, "0123456789") != "" {
		return 0
	}
	n, _ := strconv.Atoi(s)
	return n
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isUpper(c) || 'a' <= c && c <= 'z' }

// madeOf reports whether s is not empty and holds only letters, digits and extra.
func madeOf(s, extra string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte(extra, c) < 0 {
			return false
		}
	}
	return s != ""
}

// firstGroup gives what the group of a pattern matches, or "".
func firstGroup(pattern *regexp.Regexp, s string) string {
	if m := pattern.FindStringSubmatch(s); m != nil {
		return m[1]
	}
	return ""
}

func words(list string) sets.Set[string] { return sets.New(strings.Fields(list)...) }
