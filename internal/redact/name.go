package redact

import (
	"slices"
	"strings"
)

// secrecy is how firmly a name says that its value is a credential.
type secrecy int

const (
	public secrecy = iota
	// related names hold a secret word and end in another, as SECRET_KEY_BASE does.
	related
	// qualified names say whose password they hold, as MYSQL_PASSWORD_ROOT does, or
	// else name a setting about passwords.
	qualified
	// ambiguous names are also everyday words of error messages, and "secret"
	// is as often followed by a Secret's name as by its value.
	ambiguous
	token
	authorization
	password
)

func set(words string) map[string]bool {
	out := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		out[word] = true
	}
	return out
}

var (
	passwordEndings = []string{"password", "passwort", "passwd", "passphrase", "passcode", "masterauth", "setcookie", "pass", "pwd", "pw", "pswd", "psw"}
	tokenEndings    = []string{"token", "secret", "credentials", "creds"}
	tokenWords      = set("credential credentials creds auth cookie salt pepper psk pat sig signature mnemonic")
	// These end like a credential's name by chance.
	lookalikes = set(`bypass compass encompass surpass overpass underpass trespass lowpass highpass bandpass multipass
		proxypass askpass sshpass getpass oldpwd getpw htpasswd chpasswd mkpasswd ldappasswd smbpasswd ipsw
		valkey monkey donkey turkey hockey jockey whiskey hotkey turnkey nokey`)
	// A name that ends in one of these describes a credential and does not hold it.
	describing = set(`file files filename path dir directory folder location mount volume name names namespace ns
		ref id ids arn url uri page route endpoint host hostname server service svc addr address port user username email type kind
		method mode provider backend store engine source format algorithm alg encoding encryption header prefix
		field env var label selector issuer audience scope scopes realm domain role region version policy
		enabled disabled required ttl timeout expiry expiration lifetime interval period age length size count
		limit seconds minutes hours days ms stdin command cmd class plugin mechanism error err status`)
	// Beside one of these, "secret" may be a Secret's name.
	secretObjectWords = set("tls pull cert existing")
	// Keys of these sorts open nothing.
	plainKeys = set(`public pub partition sort range hash primary foreign cache routing topology label annotation
		taint toleration map config configmap object idempotency shard lock index group metric tag row queue
		missing unknown invalid duplicate the for`)
)

func classify(name string) secrecy {
	words := splitWords(withoutIndex(name))
	if len(words) == 0 || describing[words[len(words)-1]] {
		return public
	}
	last := len(words) - 1
	kind := wordSecrecy(words, last)
	switch {
	case kind == token && last == 0 && (words[0] == "secret" || words[0] == "token" || tokenWords[words[0]]):
		return ambiguous
	case kind == token && words[last] == "secret" && slices.ContainsFunc(words, func(word string) bool { return secretObjectWords[word] }):
		return ambiguous
	case kind != public:
		return kind
	}
	for i := range last {
		switch inner := wordSecrecy(words, i); {
		case inner == password:
			return qualified
		case inner != public && words[i] != "auth":
			kind = related
		}
	}
	return kind
}

// withoutIndex drops the number from DB_PASSWORD_1.
func withoutIndex(name string) string {
	if stem, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "_"); ok && isDigit(name[len(name)-1]) {
		return stem
	}
	return name
}

func wordSecrecy(words []string, i int) secrecy {
	word := strings.TrimRight(words[i], "0123456789")
	ends := func(ending string) bool { return strings.HasSuffix(word, ending) }
	switch {
	case lookalikes[word]:
		return public
	case slices.ContainsFunc(passwordEndings, ends):
		return password
	case word == "authorization":
		return authorization
	case tokenWords[word], slices.ContainsFunc(tokenEndings, ends):
		return token
	case (word == "key" || word == "keys") && i > 0 && !plainKeys[words[i-1]]:
		return token
	}
	// Words are also run together, as in MASTERKEY.
	if sort, ok := strings.CutSuffix(word, "key"); ok && len(sort) > 1 && !plainKeys[sort] {
		return token
	}
	return public
}

// splitWords lowers a name and cuts it at punctuation and at camelCase humps.
func splitWords(name string) []string {
	words := make([]string, 0, 4)
	start := 0
	for i := 0; i <= len(name); i++ {
		gap := i == len(name) || !isAlnum(name[i])
		if !gap && (i == start || !isUpper(name[i]) || !isLower(name[i-1])) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		start = i
		if gap {
			start++
		}
	}
	return words
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func inName(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' || c == '.' }

func every(s string, test func(byte) bool) bool {
	for i := range len(s) {
		if !test(s[i]) {
			return false
		}
	}
	return s != ""
}

func isWord(s string) bool { return every(s, inName) }
