package redact

import (
	"regexp"
	"slices"
	"strings"
)

// subcommand reads a word after which a password has a fixed place. A message
// about the command starts with the same words, as "vault login failed" does.
func (c *command) subcommand(i int) bool {
	places := c.client.after[strings.ToLower(c.words[i])]
	if places == nil {
		return false
	}
	var arguments []int
	n := i + 1
	for ; !c.endsAt(n) && !c.isOutcomeWord(n) && len(arguments) < slices.Max(places); n++ {
		if !plainFlag.MatchString(c.words[n]) {
			arguments = append(arguments, n)
		}
	}
	sentence := !c.endsAt(n) && (c.isOutcomeWord(n) || c.loose && isAlnum(c.words[n][0]) && !startsSetting(c.words[n]))
	for _, place := range slices.Backward(places) {
		if place > len(arguments) {
			continue
		}
		// A name=value is judged by its name, as anywhere else.
		if at := arguments[place-1]; !startsSetting(c.words[at]) && (!sentence || !isPlainWord(c.words[at])) {
			c.add(&c.found, part{at, 0, len(c.words[at])})
			break
		}
	}
	return true
}

// endsAt reports whether the command has no word i.
func (c *command) endsAt(i int) bool {
	return i >= len(c.words) || operators[c.words[i]] || c.words[i] == "#" || c.loose && c.words[i] == ""
}

var outcomes = set("fails successful successfully unsuccessful complete done")

// isOutcomeWord tells whether word i says how a command went, and so is no argument of it.
func (c *command) isOutcomeWord(i int) bool {
	word := strings.ToLower(strings.TrimRight(c.words[i], ":.!"))
	if statusWords[word] && word != "set" || complaintWords[word] || outcomes[word] {
		return true
	}
	return c.loose && isPlainWord(strings.TrimSuffix(c.words[i], ":")) && (strings.HasSuffix(c.words[i], ":") || strings.HasSuffix(word, "ed"))
}

// isPlainWord is isSentenceWord without the mixed case or the length of a made-up word.
func isPlainWord(word string) bool {
	return isSentenceWord(word) && (word[1:] == strings.ToLower(word[1:]) || word == strings.ToUpper(word)) &&
		(len(word) < shortestKey || !every(word, isLetter))
}

func startsSetting(word string) bool {
	name, value, _ := strings.Cut(word, "=")
	return every(name, isLower) && strings.Trim(value, "=") != ""
}

var (
	// The groups of Oracle's logon are the user, and the password with a service or with none.
	oracleLogon = regexp.MustCompile(`^(?i:userid=|target=)?["']?([\w$#{}()]+)/(?:(\S+)@.*|([^\s@]+)(?: .*)?)$`)
	// These clients' names are also everyday words, hosts and other programs' subcommands.
	mayBeOracle    = set("sql exp imp")
	oracleAccounts = set("sys system sysdba pdbadmin admin scott")
	beforeLogon    = set("target catalog auxiliary")
	script         = regexp.MustCompile(`(?i)\.(sql|pls|pkb|rman|rcv|ctl|par|dmp|log|sh|csv|dat|ora|so(\.\d+)*)[.:]?$`)
)

// logon masks the password if word i is a logon, and not the path of a file.
func (c *command) logon(i int) {
	m := oracleLogon.FindStringSubmatchIndex(c.words[i])
	if m == nil {
		return
	}
	secret := c.unquoted(part{i, max(m[4], m[6]), max(m[5], m[7])})
	if service := m[4] >= 0; !service && (script.MatchString(c.text(secret)) || c.continuesSentence(i) && !c.surelyLogon(i)) {
		return
	}
	c.add(&c.found, secret)
}

// continuesSentence reports whether word i goes on a sentence, as in "sqlplus cannot open a/b".
func (c *command) continuesSentence(i int) bool {
	before := c.words[i-1]
	return c.loose && i > 1 && isPlainWord(before) && before[0] != '-' && !beforeLogon[strings.ToLower(before)] &&
		clientNamed(before) == nil && !mayBeOracle[baseName(before)] && !strings.HasPrefix(c.words[i-2], "-")
}

// surelyLogon reports whether more than its slash marks word i as a logon.
func (c *command) surelyLogon(i int) bool {
	user, rest, _ := strings.Cut(strings.ToLower(c.words[i]), "/")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		return !version.MatchString(rest[at+1:]) && !digest.MatchString(rest[at+1:])
	}
	_, secret, _ := strings.Cut(c.words[i], "/")
	madeUp := secret != rest && !isPlainWord(secret) && !strings.ContainsAny(secret, "/.")
	return madeUp || oracleAccounts[user] || strings.HasPrefix(user, "userid=") ||
		!c.endsAt(i+1) && (strings.HasPrefix(c.words[i+1], "@") || startsSetting(strings.ToLower(c.words[i+1])))
}

// firstLogon reads the arguments, from word i, of what may be one of Oracle's clients.
func (c *command) firstLogon(i int) {
	for ; !c.endsAt(i); i++ {
		if oracleLogon.MatchString(c.words[i]) {
			if c.surelyLogon(i) {
				c.logon(i)
			}
			return
		}
		if !strings.HasPrefix(c.words[i], "-") && !strings.Contains(c.words[i], "=") {
			return
		}
	}
}
