package redact

import (
	"regexp"
	"strings"
)

// login is one way to write a user, a password and a host together. The groups
// of its pattern are what stands before the password, the password, and the host.
type login struct {
	pattern *regexp.Regexp
	skip    func(before, secret, host string) bool
}

var logins = []login{
	// A URL's password, which people leave unescaped.
	{regexp.MustCompile(`(\w*)://[^\s:/@"'\[]*:([^\s/"]+|[^\s"@]+)@([\w.:-]*)`), skipURL},
	// Oracle's, in JDBC, after CONNECT, and before a service's address.
	{regexp.MustCompile(`(?i)(jdbc:oracle:\w+:|\bconn(?:ect)? +)[\w$#]+/(\\*"[^"\n]+"|[^\s"']+)(@\w*| as sys)`), nil},
	{regexp.MustCompile(`(^|[\s"'=\[(])[\w$#]+/([^\s"']+)@(//|\((?i:description)|[\w.-]+:\d+[/:]\w)`), nil},
	{regexp.MustCompile(`(?:^|[\s"'=\[(])((?i:sys|system|sysdba))/([^\s"']+)@([A-Za-z][\w.:-]*)`), skipVersion},
	// With no scheme. Python's level and logger, or a Windows domain, may stand before the
	// user, and Go's MySQL driver takes a database with no host.
	{regexp.MustCompile(`(?:^|[\s"'=\[({,<])(?:(?:DEBUG|INFO|WARNING|ERROR|CRITICAL):[\w.]+:)?` +
		`((?:[uU]ser \\?")?(?:[\w.-]+\\+)?\w[\w.%+@-]*):([^\s"']+)@([A-Za-z\d\[][\w.:-]*|/[\w./-]*)`), skipBare},
}

var (
	// In a URL of these schemes, an @ after the port is part of the path.
	pathSchemes = set("http https ws wss oci docker pullable git file")
	portAndPath = regexp.MustCompile(`^\d{1,5}/`)
	// After an image, a package or a Java object, an @ leads to no host.
	digest   = regexp.MustCompile(`^sha\d+:`)
	version  = regexp.MustCompile(`^(v?\d+(\.\d+){0,2}([-:][\w.-]*)?|v\d+\..*|latest|main|master)\.?$`)
	hashCode = regexp.MustCompile(`^[0-9a-f]{6,8}[.:]?$`)
	// After a number, these go on a time or an address.
	timeOrPort = regexp.MustCompile(`^\d{1,5}([:./,]|$)`)
	withPort   = regexp.MustCompile(`:\d`)
	mailbox    = regexp.MustCompile(`^[\w.+-]+$`)
	lowerName  = regexp.MustCompile(`^[a-z]+([._:+-][a-z\d]+)*$`)

	// These words are followed by an address or a package, and are nobody's user name.
	labels = set("mailto sip sips xmpp acct serviceaccount npm jsr jdbc")
	levels = set("trace debug info warn warning error critical fatal")
	// These are followed by an address or an Erlang node, or else are a user's name.
	addressLabels = set("email mail from to cc sender recipient contact author maintainer group oidc principal name")
	nodeLabels    = set("node nodes nodename")
)

func skipURL(scheme, secret, _ string) bool {
	return portAndPath.MatchString(secret) && pathSchemes[strings.ToLower(scheme)]
}

func skipVersion(_, _, host string) bool { return version.MatchString(host) }

func skipBare(user, secret, host string) bool {
	return isLabel(user, secret, host) || strings.Contains(user, " ") || isNoHost(host) ||
		strings.HasPrefix(secret, "//") || strings.Contains(secret, "://") || strings.Contains(secret, Mask) ||
		isDigit(user[0]) && timeOrPort.MatchString(secret) ||
		portAndPath.MatchString(secret) && !strings.Contains(host, ":") || isPath(password, secret)
}

// isNoHost knows a version, a Java object's hash, a systemd unit and a file's path.
func isNoHost(host string) bool {
	return version.MatchString(host) || hashCode.MatchString(host) && !isSentenceWord(host) ||
		strings.HasSuffix(strings.TrimRight(host, ".:"), ".service") ||
		host[0] == '/' && strings.ContainsAny(strings.TrimRight(host[1:], "."), "/.")
}

// isLabel reports whether the word before the colon only says what name@host is.
func isLabel(word, name, host string) bool {
	// In an escaped text, a line starts after \n.
	if n := strings.LastIndex(word, `\n`); n >= 0 && isLabel(word[n+len(`\n`):], name, host) {
		return true
	}
	switch word = strings.ToLower(word); {
	case labels[word]:
		return true
	case levels[word]:
		// A logger's name may come first.
		return mailbox.MatchString(name[strings.IndexByte(name, ':')+1:])
	case withPort.MatchString(host), host[0] == '/':
		return false
	case word == "system":
		// Kubernetes' own users have more parts than Oracle's.
		return strings.Contains(name, ":") && lowerName.MatchString(name)
	case addressLabels[word]:
		return lowerName.MatchString(name) || mailbox.MatchString(name) && strings.Contains(host, ".")
	}
	return nodeLabels[word] && lowerName.MatchString(name)
}

// maskLogins masks the passwords that stand before an @.
func maskLogins(s string) string {
	if !strings.Contains(s, "@") && !strings.Contains(s, " as sys") && !strings.Contains(s, " AS SYS") {
		return s
	}
	for _, l := range logins {
		e := edits{text: s}
		for _, m := range l.pattern.FindAllStringSubmatchIndex(s, -1) {
			before, secret, host := s[m[2]:m[3]], s[m[4]:m[5]], s[m[6]:m[7]]
			if !isReference(secret) && !digest.MatchString(host) && (l.skip == nil || !l.skip(before, secret, host)) {
				e.replace(m[4], m[5], Mask)
			}
		}
		s = e.result()
	}
	return s
}

// WithoutUserinfo drops a URL's user and password, and its query, which no request
// carries. The address need not parse, or have a scheme.
func WithoutUserinfo(address string) string {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		scheme, _, found := strings.Cut(address[:at], "://")
		if address = address[at+1:]; found {
			address = scheme + "://" + address
		}
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}
