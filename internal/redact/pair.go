package redact

import "strings"

// longestName bounds the look back from a separator, so that time stays linear.
const longestName = 96

// maskPairs masks the values in name=value, name: value and --name value. It is
// a scanner because a regular expression with no literal prefix is some fifty
// times slower, and every line of every log passes through here.
func maskPairs(s string, st style) string {
	e := edits{text: s}
	for i := 0; i < len(s); i++ {
		if s[i] != '=' && s[i] != ':' && s[i] != ' ' {
			continue
		}
		p, ok := pairAt(s, i)
		if !ok || !p.readValue(s) {
			continue
		}
		if p.secret(s, st) {
			with := Mask
			if p.quotedName && p.separator == ':' && !p.quotedValue && every(s[p.start:p.end], isDigit) {
				with = `"` + Mask + `"`
			}
			e.replace(p.start, p.end, with)
			i = p.end - 1
		}
	}
	return e.result()
}

// pair is a name that may hold a credential, and the span of its value.
type pair struct {
	name                    string
	kind                    secrecy
	separator               byte
	at, nameStart           int
	start, end              int
	quotedName, quotedValue bool
}

// pairAt reads the name that ends at the separator s[at].
func pairAt(s string, at int) (pair, bool) {
	p := pair{separator: s[at], at: at}
	end := at
	if p.separator != ' ' {
		for end > 0 && at-end < longestName && (s[end-1] == ' ' || s[end-1] == '\t') {
			end--
		}
		if end > 1 && s[end-1] == ']' && isQuote(s[end-2]) {
			end--
		}
		if p.quotedName = end > 0 && isQuote(s[end-1]); p.quotedName {
			end = len(strings.TrimRight(s[:end-1], `\`))
		}
	}
	start := end
	for start > 0 && end-start < longestName && inName(s[start-1]) {
		start--
	}
	p.name, p.nameStart = s[start:end], start
	switch stem := withoutIndex(p.name); {
	case len(stem) < 2 || !isLetter(stem[len(stem)-1]) && !isLetter(stem[len(stem)-2]):
	case p.separator != ' ':
		p.kind = classify(p.name)
	case p.name[0] == '-':
		if kind := flagKind(p.name); kind > qualified {
			p.kind = kind
		}
	}
	return p, p.kind != public
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// readValue finds the value's span, inside its quotes if it has any.
func (p *pair) readValue(s string) bool {
	i := p.at + 1
	switch rest := s[i:]; {
	case p.separator == ':' && strings.HasPrefix(rest, "-") && strings.HasSuffix(s[:p.nameStart], "${"):
		// The default in ${NAME:-default}.
		p.separator = '='
		i++
	case p.separator == '=' && strings.HasPrefix(rest, ">"), p.separator == ':' && strings.HasPrefix(rest, "="):
		p.separator = '='
		i++
	case p.separator == '=' && strings.HasPrefix(rest, "="):
		return false
	case p.separator == '=' && strings.HasPrefix(rest, "': "):
		// The end of a Ruby setter's name, in a stack frame.
		return false
	case p.separator == '=' && strings.HasPrefix(rest, " ") && s[p.at-1] != ' ':
		// An empty value, and then the next field.
		return false
	}
	i = skipBlanks(s, i)
	quote := quoteAt(s, i)
	if p.quotedValue = quote != ""; p.quotedValue {
		p.start = i + len(quote)
		p.end = closingQuote(s, p.start, quote)
		// In echo "password: " the quote closes a string; it does not open one.
		if p.end == len(s) || s[p.end] == '\n' || s[p.end] == '\r' {
			p.end = wordEnd(s, p.start, " \t\r\n")
		}
	} else {
		p.start, p.end = i, p.bareEnd(s, i)
	}
	if scheme, _ := cutScheme(s[p.start:]); scheme != "" && (p.kind == authorization || strings.EqualFold(scheme, "bearer ")) {
		p.start += len(scheme)
		if !p.quotedValue {
			p.end = p.bareEnd(s, p.start)
		}
	}
	return p.end > p.start
}

// closingQuote finds quote, which has backslashes before it in JSON within JSON.
func closingQuote(s string, i int, quote string) int {
	for ; i < len(s) && s[i] != '\n' && s[i] != '\r' && !strings.HasPrefix(s[i:], quote); i++ {
		if s[i] == '\\' && i+1 < len(s) && s[i+1] != '\n' && s[i+1] != '\r' {
			i++
		}
	}
	return i
}

func wordEnd(s string, i int, stops string) int {
	if n := strings.IndexAny(s[i:], stops); n >= 0 {
		return i + n
	}
	return len(s)
}

// bareEnd finds the end of an unquoted value. A password may hold punctuation,
// so that ends it only before the next name=value or at the end of the word.
func (p *pair) bareEnd(s string, start int) int {
	end := start
	for ; end < len(s); end++ {
		c := s[end]
		if c <= ' ' || isQuote(c) && (end+1 == len(s) || !isAlnum(s[end+1])) {
			break
		}
		if c == '\\' && end+1 < len(s) && (s[end+1] == 'n' || s[end+1] == '"') {
			break
		}
		if (c == '&' || c == ';' || c == ',') && (p.quotedName || startsPair(s[end+1:])) {
			break
		}
	}
	return start + len(strings.TrimRight(s[start:end], ",;)]}`"))
}

func startsPair(s string) bool {
	i := nameEnd(s[:min(len(s), longestName)], 0)
	// Connection strings have names of two words, such as "User Id".
	if i > 0 && every(s[:i], isLetter) && i+1 < len(s) && s[i] == ' ' && isUpper(s[i+1]) {
		for i++; i < len(s) && isLetter(s[i]); {
			i++
		}
	}
	return i > 0 && i < len(s) && s[i] == '='
}
