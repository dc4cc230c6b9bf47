package redact

import (
	"regexp"
	"strings"
)

// login is one way to write a user, a password and a host together. The groups
// of its pattern are what stands before the password, the password, and the host.
type login struct {
	pattern *regexp.Regexp
	spare   func(before, secret, host string) bool
}

var logins = []login{
	// A URL's password, which people leave unescaped.
	{regexp.MustCompile(`(\w*)://[^\s:/@"'\[]*:([^\s/"]+|[^\s"@]+)@([\w.:-]*)`), spareURL},
	// Oracle's, in JDBC, after CONNECT, and before a service's address.
	{regexp.MustCompile(`(?i)(jdbc:oracle:\w+:|\bconn(?:ect)? +)[\w$#]+/(\\*"[^"\n]+"|[^\s"']+)(@\w*| as sys)`), nil},
	{regexp.MustCompile(`(^|[\s"'=\[(])[\w$#]+/([^\s"']+)@(//|\((?i:description)|[\w.-]+:\d+[/:]\w)`), nil},
	// With no scheme.
	{regexp.MustCompile(`(?:^|[\s"'=\[({,<])((?:[uU]ser \\?")?[A-Za-z_][\w.%+@-]*):([^\s"']+)@([A-Za-z\d\[][\w.:-]*)`), spareBare},
}

var (
	// In a URL of these schemes, an @ after the port is part of the path.
	pathSchemes = set("http https ws wss oci docker pullable git file")
	portAndPath = regexp.MustCompile(`^\d{1,5}/`)
	// After an image, a package or a Java object, an @ leads to no host.
	digest   = regexp.MustCompile(`^sha\d+:`)
	version  = regexp.MustCompile(`^(v?\d+(\.\d+){0,2}([-:][\w.-]*)?|v\d+\..*|latest|main|master)\.?$`)
	hashCode = regexp.MustCompile(`^[0-9a-f]{6,8}[.:]?$`)
	// These words are followed by an address, a package or an Erlang node.
	labels = set(`mailto sip sips xmpp acct email mail from to cc sender recipient contact author maintainer serviceaccount
		group oidc system principal npm jsr node nodes nodename name jdbc`)
)

func spareURL(scheme, secret, _ string) bool {
	return portAndPath.MatchString(secret) && pathSchemes[strings.ToLower(scheme)]
}

func spareBare(user, secret, host string) bool {
	return labels[strings.ToLower(user)] || strings.Contains(user, " ") || version.MatchString(host) || hashCode.MatchString(host) && !isProse(host) ||
		strings.HasPrefix(secret, "//") || strings.Contains(secret, "://") || strings.Contains(secret, Mask) ||
		portAndPath.MatchString(secret) && !strings.Contains(host, ":") || isPath(password, secret)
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
			if !isReference(secret) && !digest.MatchString(host) && (l.spare == nil || !l.spare(before, secret, host)) {
				e.replace(m[4], m[5], Mask)
			}
		}
		s = e.result()
	}
	return s
}
