// Package phrase turns numbers, durations, lists and quoted messages into short English.
package phrase

import (
	"fmt"
	"regexp"
	"strings"
)

// Count writes a number and a noun with a regular plural.
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items, and counts the rest.
func List(items []string) string {
	const most = 4
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	}
	return strings.Join(items, ", ")
}

// Clip puts text on one line of at most limit characters.
func Clip(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-1]) + "…"
}

var escapedQuote = regexp.MustCompile(`\\+"`)

// Unescape restores the quotes of a message that has been quoted in others, however deeply.
func Unescape(text string) string { return escapedQuote.ReplaceAllString(text, `"`) }
