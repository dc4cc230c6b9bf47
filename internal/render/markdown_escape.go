package render

import (
	"regexp"
	"slices"
	"strings"
)

// A backslash does not keep a forge from linking @name, #1 or a URL, because it
// looks for them after the Markdown is parsed. Only code is left alone. So a word
// stays prose only if it is plainly a word, and everything else becomes code.
var (
	// wordParts splits off the punctuation that means nothing at a word's ends.
	wordParts = regexp.MustCompile(`^([("']*)(.*?)([)"',.;:?…]*)$`)
	plainWord = regexp.MustCompile(`^([\pL\pN]+([-'][\pL\pN]+)*)?$`)
	// linkable matches plain words that are still linked: GH-1, a tracker's key, a commit.
	linkable   = regexp.MustCompile(`(?i:\bgh-\d|\bwww\b|\b[0-9a-f]{7,}\b)|[A-Z]-\d`)
	listMarker = regexp.MustCompile(`^\d+[.)]$`)
	backticks  = regexp.MustCompile("`+")
)

// prose makes a sentence that may hold a cluster's text safe anywhere in a line.
func prose(text string) string {
	words := strings.Fields(clipped(text))
	for i, word := range words {
		parts := wordParts.FindStringSubmatch(word)
		switch before, core, after := parts[1], parts[2], parts[3]; {
		case i == 0 && listMarker.MatchString(word):
			words[i] = span(word)
		case !plainWord.MatchString(core) || linkable.MatchString(core):
			words[i] = before + span(core) + after
		}
	}
	return strings.Join(words, " ")
}

// quoted sets a cluster's text as code, spaces and all.
func quoted(text string) string {
	if text = clipped(text); strings.TrimSpace(text) == "" {
		return ""
	}
	return span(text)
}

// span takes the shortest delimiter that the text lacks, since GitHub's parser
// gives up on a very long one.
func span(text string) string {
	delimiter, taken := "`", backticks.FindAllString(text, -1)
	for slices.Contains(taken, delimiter) {
		delimiter += "`"
	}
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

// fenced sets lines as a block of code that none of them can end.
func fenced(indent, language string, lines ...string) string {
	fence, body := "```", ""
	for _, line := range lines {
		body += indent + Plain(line) + "\n"
	}
	for strings.Contains(body, fence) {
		fence += "`"
	}
	return indent + fence + language + "\n" + body + indent + fence + "\n"
}
