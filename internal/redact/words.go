package redact

import (
	"slices"
	"strings"
)

// A command in a text is read only so far, so that time stays linear.
const (
	mostWords      = 64
	longestCommand = 4096
)

type span struct{ start, end int }

// maskCommands masks the passwords of the commands in a text. Nothing marks where
// a command starts, nor how deep in quotes it lies, so each is read from its
// program's name, in the form that the bytes after that name show.
func maskCommands(s string) string {
	// Only a user flag makes a program that is not known worth reading.
	anyProgram := strings.Contains(s, "-u") || strings.Contains(s, "-U")
	var found []span
	for i, read := 0, 0; i < len(s); i++ {
		if !inName(s[i]) {
			continue
		}
		start := i
		if i > 0 && s[i-1] == '\\' && (s[i] == 'n' || s[i] == 't') && clientNamed(s[i:nameEnd(s, i)]) == nil {
			// An escaped script has \n before each command.
			start++
		}
		i = nameEnd(s, i)
		if value, ok := listedValue(s, span{start, i}); ok {
			found = append(found, value)
		}
		known := (clientNamed(s[start:i]) != nil || mayBeOracle[s[start:i]]) && !namingFlags[wordBefore(s, start)]
		if !known && (!anyProgram || start < read || start == i) {
			continue
		}
		spans := wordsAfter(s[:min(len(s), i+longestCommand)], span{start, i}, known)
		words := make([]string, len(spans))
		for n, word := range spans {
			words[n], read = s[word.start:word.end], max(read, word.end)
		}
		for _, p := range passwordsIn(words, i < len(s) && (s[i] == ' ' || s[i] == '\t')) {
			found = append(found, span{spans[p.word].start + p.start, spans[p.word].start + p.end})
		}
		// A script that is one of the words holds commands of its own.
		if n := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, " -") }); n >= 0 {
			read = spans[n].start
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	e := edits{text: s}
	for _, password := range found {
		e.replace(password.start, password.end, Mask)
	}
	return e.result()
}

// listedValue finds the item after a flag such as --password in a printed list.
func listedValue(s string, flag span) (span, bool) {
	name := s[flag.start:flag.end]
	if flag.end == len(s) || s[flag.end] == ' ' || s[flag.end] == '=' || !takesSecret(name) {
		return span{}, false
	}
	quote := quoteAt(s, flag.end)
	if quote == "" && !strings.HasSuffix(s[:flag.start], "- ") && !strings.HasSuffix(s[:flag.start], ", ") {
		return span{}, false
	}
	next, at := listWord, flag.end+len(quote)
	if strings.HasPrefix(s[flag.end:], ", ") && strings.Contains(s[max(0, flag.start-longestCommand):flag.start], "[") {
		next = flowWord
	}
	item, end := next(s[:min(len(s), at+longestCommand)], at)
	return item, end > at && isSecretAfter(name, s[item.start:item.end])
}

func nameEnd(s string, i int) int {
	for i < len(s) && inName(s[i]) {
		i++
	}
	return i
}

// wordBefore returns the flag or the name before s[i], past a list's punctuation.
func wordBefore(s string, i int) string {
	before := strings.TrimRight(strings.TrimSuffix(s[max(0, i-longestName):i], "- "), " \t\r\n\"',\\")
	start := len(before)
	for start > 0 && inName(before[start-1]) {
		start--
	}
	return before[start:]
}

// wordsAfter returns the words of the command whose program is named. Unless the
// program is known, only a flag shows that it is one.
func wordsAfter(s string, program span, known bool) []span {
	next, at := shellWord, program.end
	switch quote := quoteAt(s, at); {
	case quote != "" && strings.HasPrefix(s[at+len(quote):], " -"):
		// A shell's command may start with a quoted path.
		at += len(quote)
	case quote != "":
		next, at = listWord, at+len(quote)
	case strings.HasPrefix(s[at:], "\n"), strings.HasPrefix(s[at:], "\r\n"):
		if !strings.HasPrefix(strings.TrimLeft(s[at:], " \r\n"), "- ") {
			return nil
		}
		next = listWord
	case strings.HasPrefix(s[at:], ", -"):
		next = flowWord
	case !strings.HasPrefix(s[at:], " ") && !strings.HasPrefix(s[at:], "\t"):
		return nil
	}
	var words []span
	for len(words) < mostWords {
		word, end := next(s, at)
		if end == at || words == nil && !known && !strings.HasPrefix(s[word.start:], "-") {
			break
		}
		if words == nil {
			words = append(words, program)
		}
		words, at = append(words, word), end
		// The bracket that closes a printed list ends the command, unless a flag follows.
		if read := s[word.start:end]; strings.Contains(s[word.end:end], "]") && !strings.Contains(read, "[") && !strings.HasPrefix(s[end:], " -") {
			break
		}
	}
	return words
}

// quoteAt returns the quote at s[i], with the backslashes that escape it.
func quoteAt(s string, i int) string {
	end := i
	for end < len(s) && s[end] == '\\' {
		end++
	}
	if end < len(s) && isQuote(s[end]) {
		return s[i : end+1]
	}
	return ""
}

// quoted reads a string that opens at s[i] and closes on the same line. It
// returns what is inside, and where the string ends.
func quoted(s string, i int) (inside span, end int, ok bool) {
	quote := quoteAt(s, i)
	if quote == "" {
		return span{}, i, false
	}
	inside = span{i + len(quote), closingQuote(s, i+len(quote), quote)}
	return inside, inside.end + len(quote), strings.HasPrefix(s[inside.end:], quote)
}

// listWord reads the next item of a list as JSON, Python, Go or YAML prints it.
// Like the other readers, it returns at when there is no more.
func listWord(s string, at int) (span, int) {
	i := len(s) - len(strings.TrimLeft(s[at:], ", \t\r\n"))
	item := strings.Contains(s[at:i], "\n") && strings.HasPrefix(s[i:], "- ")
	if item {
		i += len("- ")
	}
	if inside, end, ok := quoted(s, i); ok && i > at {
		return inside, end
	}
	if item {
		end := wordEnd(s, i, "\r\n")
		return span{i, end}, end
	}
	return span{}, at
}

// flowWord reads the next item of a list without quotes, as Java and YAML print it.
func flowWord(s string, at int) (span, int) {
	if !strings.HasPrefix(s[at:], ", ") {
		return span{}, at
	}
	i := at + len(", ")
	if inside, end, ok := quoted(s, i); ok {
		return inside, end
	}
	end := wordEnd(s, i, ",]\r\n")
	return span{i, end}, end
}

// shellWord reads the next word of a shell's command, or of a list that Go has
// printed with only spaces in it.
func shellWord(s string, at int) (span, int) {
	start := skipBlanks(s, at)
	if start == at {
		return span{}, at
	}
	if inside, end, ok := quoted(s, start); ok && (end == len(s) || !isAlnum(s[end]) && strings.IndexByte(":/@", s[end]) < 0) {
		return inside, end
	}
	end := start
	for ; end < len(s) && s[end] > ' '; end++ {
		quote := quoteAt(s, end)
		opens := quote != "" && (end == start || strings.IndexByte("=:/%,([{", s[end-1]) >= 0 || s[start] == '-' && end == start+len("-p"))
		if opens {
			if inside, after, ok := quoted(s, end); ok && strings.IndexByte(" ,", s[inside.start]) < 0 {
				end = after - 1
				continue
			}
		}
		// Any other quote closes the string that the command is in, unless the word goes on.
		if after := end + len(quote); quote != "" && (after == len(s) || !isAlnum(s[after])) ||
			strings.HasPrefix(s[end:], `\n`) || strings.HasPrefix(s[end:], "&&") || strings.HasPrefix(s[end:], "||") {
			break
		}
	}
	word := strings.TrimRight(s[start:end], ";,)]`")
	if word == "" || operators[word] || strings.IndexByte("<>", word[0]) >= 0 || strings.HasPrefix(word, "2>") {
		return span{}, at
	}
	// A semicolon ends the command, unless it is part of a query: no command starts with a flag.
	if strings.Contains(s[start+len(word):end], ";") && !strings.HasPrefix(s[end:], " -") {
		end = start + len(word)
	}
	return span{start, start + len(word)}, end
}

// skipBlanks passes spaces, and the backslash that carries a command to the next line.
func skipBlanks(s string, i int) int {
	for {
		n := slices.IndexFunc(blanks, func(blank string) bool { return strings.HasPrefix(s[i:], blank) })
		if n < 0 {
			return i
		}
		i += len(blanks[n])
	}
}

var blanks = []string{" ", "\t", "\\\n", "\\\r\n", `\\\n`}
