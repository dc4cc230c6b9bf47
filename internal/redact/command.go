package redact

import (
	"regexp"
	"slices"
	"strings"
)

// shortestKey is the length from which a lone word is more likely a key than a name.
const shortestKey = 16

// part is the bytes of one word of a command that are a password.
type part struct{ word, start, end int }

var (
	// A client's name after one of these is a host, a user or a container.
	namingFlags = set("-h --host -u -U --user --username -d --dbname --name")
	userFlags   = set("-u -U --user --username -user -username")
	operators   = set("; && || | &")

	plainFlag = regexp.MustCompile(`^(-[A-Za-z]+|--[a-z][\w.-]*)(=.*)?$`)
	ports     = regexp.MustCompile(`^([\d.]+:)?\d{1,5}(:\d{1,5})?(/tcp|/udp)?$`)
)

// command reads the words of a command line, which may start one program
// through another, as in timeout 5 mongosh.
type command struct {
	words []string
	// loose is set when only spaces part the words, so that they may be a sentence.
	loose bool
	found []part
	// client is the program that the next word belongs to, or nil if it is not known.
	client *client
	// user and guess are for a program that is not known: the -p beside a -u is a password.
	user  bool
	guess []part
}

// passwordsIn finds the passwords that only their place in a command gives away.
func passwordsIn(words []string, loose bool) []part {
	c := command{words: words, loose: loose}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if mayBeOracle[baseName(word)] {
			c.firstLogon(i + 1)
		}
		switch next := clientNamed(word); {
		case operators[word]:
			c.start(nil)
		case c.client != nil && c.subcommand(i):
		case next != nil && (i == 0 || !namingFlags[words[i-1]]) && !c.takesAsValue(i):
			c.start(next)
		case c.client == nil:
			i = c.unknownArgument(i)
		case c.client.wraps && !strings.HasPrefix(word, "-"):
			c.start(nil)
		default:
			i = c.argument(i)
		}
	}
	c.start(nil)
	return c.found
}

// takesAsValue reports whether a word that names a client is only the value of a
// flag of the client before it, as in mongosh --authenticationDatabase login.
func (c *command) takesAsValue(i int) bool {
	return c.client != nil && !c.client.wraps && len(c.client.password)+len(c.client.login) > 0 && strings.HasPrefix(c.words[i-1], "-")
}

func (c *command) start(next *client) {
	if c.user {
		c.found = append(c.found, c.guess...)
	}
	c.client, c.user, c.guess = next, false, nil
}

// argument reads a known client's word, and returns the last word that it used.
func (c *command) argument(i int) int {
	for _, flag := range c.client.password {
		value, ok := c.valueOf(i, flag, c.client.switches)
		// After a bare -p, mysql reads a database's name, though people put the password there.
		if !ok || value.word > i && c.client.attached && !strings.ContainsFunc(c.text(value), outsideLowerName) {
			continue
		}
		c.add(&c.found, value)
		return value.word
	}
	for flag, separators := range c.client.login {
		if value, ok := c.valueOf(i, flag, c.client.switches); ok {
			if n := strings.IndexAny(c.text(value), separators); n >= 0 && !withinReference(c.text(value), n) {
				secret := part{value.word, value.start + n + 1, value.end}
				if secret.start == secret.end && n >= shortestKey {
					// Some APIs take a key as the user, with no password.
					secret = part{value.word, value.start, value.start + n}
				}
				c.add(&c.found, c.unquoted(secret))
			}
			return value.word
		}
	}
	if c.client.logon {
		c.logon(i)
	}
	return i
}

func outsideLowerName(r rune) bool { return (r < 'a' || r > 'z') && r != '_' && r != '-' }

// withinReference reports whether s[n] is the colon of ${USER:-admin} or the like.
func withinReference(s string, n int) bool {
	return strings.Contains(s[:n], "${") && !strings.Contains(s[:n], "}") && !strings.Contains(s[n:], "}:")
}

// unknownArgument reads a word of a program that is not known.
func (c *command) unknownArgument(i int) int {
	word := c.words[i]
	name, _, joined := strings.Cut(word, "=")
	switch {
	case userFlags[name]:
		c.user = true
		// Whatever the program, a user with a colon in it is a login. Numbers are a user and a group.
		value, ok := c.valueOf(i, name, "")
		if user, group, found := strings.Cut(c.text(value), ":"); ok && found && isLogin(user, group) {
			c.add(&c.found, c.unquoted(part{value.word, value.start + len(user) + 1, value.end}))
		}
		if !joined && ok {
			return value.word
		}
	case name == "-p" || name == "-P":
		if value, ok := c.valueOf(i, name, ""); ok && !ports.MatchString(c.text(value)) {
			c.add(&c.guess, value)
			return value.word
		}
	case attachedTo(word, "-u", "-U"):
		c.user = true
	case attachedTo(word, "-p", "-P"):
		if value := c.unquoted(part{i, len("-p"), len(word)}); !ports.MatchString(c.text(value)) {
			c.add(&c.guess, value)
		}
	case i > 0 && !strings.HasPrefix(word, "-") && !strings.HasPrefix(c.words[i-1], "-"):
		// This may be another program, as in sudo -u app tar -p.
		c.start(nil)
	}
	return i
}

// longFlag matches the flags that Go and Java programs spell with one dash: a name
// with a value or in several words, or one that starts with a usual word.
var longFlag = regexp.MustCompile(`^-([a-z][a-z._-]*=[^=].*|[a-z]{3,}([.-][a-z]+)+|P[a-z][A-Za-z.]*=[^=].*|(` +
	`[uU](r[il]|id|dp|mask|n(ix|safe|ique|set|pack)|p(date|stream|load|grade)|sage|se[A-Z]|tc|tf|uid)|` +
	`[pP](ass|ar[aest]|at[ht]|edantic|eer|er[fimsc]|i[de]|ing|ipe|lain|lugin|o[dlo]|ort|prof|r[eiou]|thread|ub|u[lrs]))[A-Za-z]*|print0|ui|pwd?)$`)

// attachedTo reports whether a word is one of two short flags with its value, as -uroot is.
func attachedTo(word, lower, upper string) bool {
	return len(word) > len(lower)+1 && (strings.HasPrefix(word, lower) || strings.HasPrefix(word, upper)) && !longFlag.MatchString(word)
}

// isLogin tells user:password from user:group and from system:serviceaccount:a:b.
func isLogin(user, rest string) bool {
	return isWord(user) && user != rest && user != "system" && !every(user, isDigit) &&
		strings.ContainsFunc(rest, outsideLowerName) && (len(rest) > len("65535") || !every(rest, isDigit))
}

// valueOf finds the value of a flag at word i, in that word or the next.
func (c *command) valueOf(i int, flag, switches string) (part, bool) {
	word, short := c.words[i], len(flag) == 2
	rest, ok := strings.CutPrefix(word, flag)
	if !ok && short && strings.HasPrefix(word, "-") {
		rest, ok = strings.CutPrefix(strings.TrimLeft(word[1:], switches), flag[1:])
	}
	switch {
	case !ok, !short && rest != "" && rest[0] != '=':
		return part{}, false
	case short && namesPassword[word[:wordEnd(word, 0, "=")]]:
		// This is a long flag with one dash, whose value is found by its name.
		return part{}, false
	case rest != "":
		return c.unquoted(part{i, len(word) - len(strings.TrimPrefix(rest, "=")), len(word)}), true
	case i+1 == len(c.words) || operators[c.words[i+1]] || plainFlag.MatchString(c.words[i+1]):
		return part{}, false
	case c.client != nil && c.client.attached && strings.HasPrefix(c.words[i+1], "-"):
		return part{}, false
	}
	return c.unquoted(part{i + 1, 0, len(c.words[i+1])}), true
}

var namesPassword = set("-password -pass -pw -token")

func (c *command) text(p part) string { return c.words[p.word][p.start:p.end] }

// unquoted leaves out the quotes around a part, as in -p'secret'.
func (c *command) unquoted(p part) part {
	text := c.text(p)
	if quote := quoteAt(text, 0); quote != "" && len(text) >= 2*len(quote) && strings.HasSuffix(text, quote) {
		p.start, p.end = p.start+len(quote), p.end-len(quote)
	}
	return p
}

func (c *command) add(to *[]part, p part) {
	text := c.text(p)
	// A complaint about a flag goes on in words, and a port is published as 80:8080.
	if !isNotCredential(password, text) && !complaintWords[strings.TrimSuffix(text, ":")] && text[0] != '`' && (!strings.Contains(text, ":") || !ports.MatchString(text)) {
		*to = append(*to, p)
	}
}

var complaintWords = set("is was must or and not flag option argument requires required needs cannot failed")

// maskWords masks the passwords in the words of a command, in place.
func maskWords(words []string) {
	original := slices.Clone(words)
	for _, p := range passwordsIn(original, false) {
		// Two rules may claim one word, and the first has moved the offsets.
		if word := original[p.word]; words[p.word] == word {
			words[p.word] = word[:p.start] + Mask + word[p.end:]
		}
	}
}
