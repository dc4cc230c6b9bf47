package redact

import (
	"regexp"
	"slices"
	"strings"
)

// shape is a credential that its own form gives away.
type shape struct {
	// hints are tried first: most lines hold none, and skip the slower pattern.
	hints []string
	// The pattern's last group is the credential.
	pattern *regexp.Regexp
	// spare, if set, lets a match stand. It gets the first group and the last.
	spare func(first, credential string) bool
}

func newShape(hints, pattern string, spare func(first, credential string) bool) shape {
	return shape{hints: strings.Split(hints, "|"), pattern: regexp.MustCompile(pattern), spare: spare}
}

func spareReference(_, credential string) bool { return isReference(credential) }

func spareWord(_, credential string) bool { return isProse(credential) && len(credential) < 20 }

func spareSetting(name, value string) bool {
	kind := classify(name)
	return kind == public || harmless(kind, value)
}

var shapes = []shape{
	// A token given as a URL's user.
	newShape("@", `://([A-Za-z0-9_-]{24,})@`, spareWord),
	// Redis reads a lone name before the @ as the password, and NATS as a token.
	newShape("redis://|rediss://|valkey://|valkeys://|nats://", `\b(?:rediss?|valkeys?|nats)://(/[^\s:"']+|[^\s:/"']+)@`, spareReference),
	newShape("@tcp(|@unix(", `[\w.-]:([^\s:"']+)@(?:tcp|unix)\(`, spareReference),
	newShape("earer |BEARER ", `(?i:bearer) +([\w.~+/-]{8,}=*)`, spareWord),
	newShape("eyJ", `(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)*)`, nil),
	newShape("AKIA|ASIA", `\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`, nil),
	newShape("AIza|ya29.|GOCSPX-", `\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})`, nil),
	newShape("ghp_|gho_|ghu_|ghs_|ghr_|_pat_|glpat-|glrt-|npm_|hf_", `\b((?:gh[pousr]|npm|hf)_[A-Za-z0-9]{20,}|(?:github_pat_|dckr_pat_|glpat-|glrt-)[\w-]{20,})`, nil),
	newShape("xox|k_live_|k_test_|whsec_", `\b(xox[abeprs]-[\w-]{10,}|(?:[sr]k_(?:live|test)|whsec)_\w{10,})`, nil),
	newShape("sk-|hvs.|SG.", `(?:^|[^\w/.-])(sk-[\w-]{32,}|hvs\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})`, func(_, key string) bool { return isObjectName(key) }),
	newShape("hooks.slack.com/|/api/webhooks/", `(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`, nil),
	// A private key in base64 once more, as in a kubeconfig.
	newShape("LS0tLS1CRUdJTi", `(LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BQUklWQVRF|BFQyBQUklWQVRF|BPUEVOU1NI)[\w+/]*=*)`, nil),
	// A password that a command pipes to its client, or gives to a query.
	newShape("-stdin|sudo -S|kinit", `\b(?:echo(?: -n)?|printf(?: ['"]?%s(?:\\n)?['"]?)?) +['"]?([^\s'"|]+)['"]? *\|[^\n|;&]*(?:--password-stdin|sudo -S|kinit)`, spareReference),
	newShape("chpasswd", `\becho +['"]?[\w.-]+:([^\s'"|]+)['"]? *\| *(?:sudo )?chpasswd`, spareReference),
	newShape("AUTH ", `\b(?:echo|printf)\b[^\n|;&]*?(?:\b|\\n)AUTH +(?:[\w.-]+ +)?([^\s'"\\|]+)`, spareReference),
	newShape(".auth(", `\.auth\( *\\*['"][^'"\n]*['"] *, *\\*['"]([^'"\\\n]+)`, spareReference),
	newShape("addauth ", `addauth digest [\w.-]+:([^\s'"\\]+)`, spareReference),
	newShape("PASSWORD '|password '|IDENTIFIED |identified ", `(?i:(?:with|encrypted|login) password|identified by) '([^'\n]+)'`, spareReference),
	newShape("</", `<([\w.-]+)>([^<\n]+)</`, spareSetting),
	// An environment variable in a manifest, or in an admission refusal's diff.
	newShape("value|Value", `[nN]ame\\?"?: *\\?"?([\w.-]+)\\?"?,?\s*\\?"?[vV]alue\\?"?: *(?:\\?["'])?([^\s"'\\](?:[^\n\r"'\\]*[^\s"'\\])?)`, spareSetting),
}

func maskShapes(s string) string {
	s = maskLogins(s)
	for i := range shapes {
		if slices.ContainsFunc(shapes[i].hints, func(hint string) bool { return strings.Contains(s, hint) }) {
			s = shapes[i].mask(s)
		}
	}
	return s
}

func (sh *shape) mask(s string) string {
	e := edits{text: s}
	for _, m := range sh.pattern.FindAllStringSubmatchIndex(s, -1) {
		start, end := m[len(m)-2], m[len(m)-1]
		if sh.spare == nil || !sh.spare(s[m[2]:m[3]], s[start:end]) {
			e.replace(start, end, Mask)
		}
	}
	return e.result()
}
