package redact

import (
	"regexp"
	"strings"
	"time"
)

var (
	switches = set("true false yes no on off none null nil <nil> undefined enabled disabled required optional")
	// One of these after "token:" reports on the token.
	statusWords = set(`expired invalid missing empty unset required incorrect wrong malformed revoked denied forbidden
		unauthorized unauthenticated rejected failed failure error timeout unknown mismatch eof ok valid set found
		notpresent notfound notset`)

	reference = regexp.MustCompile(`^(\$\(.*|\$\{.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$[0-9@]|\{\{.*|%[sqv]|%\(\w+\)s|<[\w -]+>|\*+)$`)
	filePath  = regexp.MustCompile(`^(file:/*)?(\.{0,2}|~)(/[\w.@-]+)+/?$`)
	keyFile   = regexp.MustCompile(`^[\w/.-]+\.(key|pem|crt|json|p12|jks)$`)
	plainURL  = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://\S+$`)
)

// isReference reports whether a value only says where the credential comes from.
func isReference(value string) bool {
	return value != "" && strings.IndexByte("${%<*", value[0]) >= 0 && reference.MatchString(value)
}

// isNotCredential reports whether a value is no credential, whatever its name says.
func isNotCredential(kind secrecy, value string) bool {
	value = strings.TrimSpace(value)
	switch {
	case value == "", value == Mask, value == "0", value == "1", switches[strings.ToLower(value)], isReference(value):
		return true
	case isPath(kind, value), keyFile.MatchString(value):
		// Base64 can start with a slash too.
		return !looksRandom(value)
	case plainURL.MatchString(value):
		// Its password and query are masked as in any other text.
		return kind != password || strings.HasPrefix(value, "http")
	case kind == related, kind == qualified:
		_, err := time.ParseDuration(value)
		return err == nil || (len(value) < 7 && every(value, isDigit))
	}
	return false
}

var (
	// roots are the folders in which containers keep files.
	roots = set(`app apps bin bitnami cert certs conf config configs credentials creds data dev etc home keys lib mnt opt pki
		private proc root run secret secrets srv ssl sys tls tmp usr var vault workspace`)
	extension = regexp.MustCompile(`\.(txt|ya?ml|toml|conf|cfg|cnf|ini|env|properties|xml|sock|pid|keytab|pfx|token|secret|enc|gpg)$`)
)

// isPath tells a file's path from a credential that starts with a slash. The
// firmer the name, the more the value must look like a path.
func isPath(kind secrecy, value string) bool {
	if !filePath.MatchString(value) {
		return false
	}
	folders := strings.FieldsFunc(value, func(r rune) bool { return r == '/' })
	if kind == qualified {
		kind = password
	}
	switch {
	case kind == public, strings.HasPrefix(value, "file:"), extension.MatchString(value):
		return true
	case kind == related:
		return value[0] != '/' || folders[0] == strings.ToLower(folders[0])
	case value[0] != '/':
		return kind != password || !strings.ContainsFunc(strings.Join(folders[1:], ""), outsideLowerName) || len(folders) > 2
	case roots[folders[0]]:
		// A mount such as /secrets holds files; nobody's token is that word.
		return len(folders) > 1 || kind != password || folders[0] != "secret"
	}
	return kind != password && (len(folders) > 1 || kind == ambiguous) && !strings.ContainsFunc(folders[0], outsideLowerName)
}

// isWorkingDirectory knows the shell's PWD from a connection string's.
func isWorkingDirectory(name, value string) bool {
	return name == "PWD" && (value == "/" || isPath(ambiguous, value))
}

// looksRandom reports whether a value is a long run of base64 that no person
// typed. Hexadecimal is left alone: it is far more often a digest or a commit.
func looksRandom(value string) bool {
	const shortest = 32
	inBase64 := func(c byte) bool { return isAlnum(c) || strings.IndexByte("+/=_-", c) >= 0 }
	if len(value) < shortest || !every(value, inBase64) {
		return false
	}
	var upper, lower, humps int
	for i := range len(value) {
		switch {
		case isLower(value[i]):
			lower++
		case isUpper(value[i]):
			upper++
			if i > 0 && isAlnum(value[i-1]) && !isUpper(value[i-1]) {
				humps++
			}
		}
	}
	return upper*4 >= len(value) && lower*5 >= len(value) && humps*10 >= len(value)
}

// cutScheme splits "Bearer abc" after its space.
func cutScheme(value string) (scheme, rest string) {
	for _, known := range []string{"bearer ", "basic ", "token ", "digest ", "apikey ", "negotiate "} {
		if len(value) >= len(known) && strings.EqualFold(value[:len(known)], known) {
			return value[:len(known)], value[len(known):]
		}
	}
	return "", value
}

// isSentenceWord reports whether a word could be part of a sentence.
func isSentenceWord(word string) bool {
	return every(strings.TrimRight(word, ".!?"), func(c byte) bool { return isLetter(c) || c == '-' || c == '\'' || c == '/' })
}

// isObjectName reports whether a value reads like "shop-tls" or "shop/tls".
func isObjectName(value string) bool {
	const longestPart = 15
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '-' || r == '/' || r == '.' })
	for _, part := range parts {
		if len(part) > longestPart || !every(part, func(c byte) bool { return isLower(c) || isDigit(c) }) {
			return false
		}
	}
	return len(parts) > 1
}
