package redact

import (
	"regexp"
	"slices"
	"strings"
)

// secretPattern is a credential that its own form gives away.
type secretPattern struct {
	// hints are tried first: most lines hold none, and skip the slower pattern.
	hints []string
	// The pattern's last group is the credential.
	pattern *regexp.Regexp
	// skip, if set, lets a match stand. It gets the first group and the last.
	skip func(first, credential string) bool
}

func newSecretPattern(hints, pattern string, skip func(first, credential string) bool) secretPattern {
	return secretPattern{hints: strings.Split(hints, "|"), pattern: regexp.MustCompile(pattern), skip: skip}
}

func skipReference(_, credential string) bool { return isReference(credential) }

func skipWord(_, credential string) bool { return isSentenceWord(credential) && len(credential) < 20 }

func skipSetting(name, value string) bool {
	kind := classify(name)
	return kind == public || isNotCredential(kind, value)
}

var secretPatterns = []secretPattern{
	// A token given as a URL's user.
	newSecretPattern("@", `://([A-Za-z0-9_-]{24,})@`, skipWord),
	// Redis reads a lone name before the @ as the password, and NATS as a token.
	newSecretPattern("redis://|rediss://|valkey://|valkeys://|nats://", `\b(?:rediss?|valkeys?|nats)://(/[^\s:"']+|[^\s:/"']+)@`, skipReference),
	newSecretPattern("@tcp(|@unix(", `[\w.-]:([^\s:"']+)@(?:tcp|unix)\(`, skipReference),
	newSecretPattern("earer |BEARER ", `(?i:bearer) +([\w.~+/-]{8,}=*)`, skipWord),
	newSecretPattern("eyJ", `(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)*)`, nil),
	newSecretPattern("AKIA|ASIA", `\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`, nil),
	newSecretPattern("AIza|ya29.|GOCSPX-", `\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})`, nil),
	newSecretPattern("ghp_|gho_|ghu_|ghs_|ghr_|_pat_|glpat-|glrt-|npm_|hf_", `\b((?:gh[pousr]|npm|hf)_[A-Za-z0-9]{20,}|(?:github_pat_|dckr_pat_|glpat-|glrt-)[\w-]{20,})`, nil),
	newSecretPattern("xox|k_live_|k_test_|whsec_", `\b(xox[abeprs]-[\w-]{10,}|(?:[sr]k_(?:live|test)|whsec)_\w{10,})`, nil),
	newSecretPattern("sk-|hvs.|SG.", `(?:^|[^\w/.-])(sk-[\w-]{32,}|hvs\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})`, func(_, key string) bool { return isObjectName(key) }),
	newSecretPattern("hooks.slack.com/|/api/webhooks/", `(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`, nil),
	// A private key in base64 once more, as in a kubeconfig.
	newSecretPattern("LS0tLS1CRUdJTi", `(LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BQUklWQVRF|BFQyBQUklWQVRF|BPUEVOU1NI)[\w+/]*=*)`, nil),
	// A password that a command pipes to its client, or gives to a query.
	newSecretPattern("-stdin|sudo -S|kinit", `\b(?:echo(?: -n)?|printf(?: ['"]?%s(?:\\n)?['"]?)?) +['"]?([^\s'"|]+)['"]? *\|[^\n|;&]*(?:--password-stdin|sudo -S|kinit)`, skipReference),
	newSecretPattern("chpasswd", `\becho +['"]?[\w.-]+:([^\s'"|]+)['"]? *\| *(?:sudo )?chpasswd`, skipReference),
	newSecretPattern("AUTH ", `\b(?:echo|printf)\b[^\n|;&]*?(?:\b|\\n)AUTH +(?:[\w.-]+ +)?([^\s'"\\|]+)`, skipReference),
	newSecretPattern(".auth(", `\.auth\( *\\*['"][^'"\n]*['"] *, *\\*['"]([^'"\\\n]+)`, skipReference),
	newSecretPattern("addauth ", `addauth digest [\w.-]+:([^\s'"\\]+)`, skipReference),
	newSecretPattern("PASSWORD '|password '|IDENTIFIED |identified ", `(?i:(?:with|encrypted|login) password|identified by) '([^'\n]+)'`, skipReference),
	newSecretPattern("</", `<([\w.-]+)>([^<\n]+)</`, skipSetting),
	// An environment variable in a manifest, or in an admission refusal's diff.
	newSecretPattern("value|Value", `[nN]ame\\?"?: *\\?"?([\w.-]+)\\?"?,?\s*\\?"?[vV]alue\\?"?: *(?:\\?["'])?([^\s"'\\](?:[^\n\r"'\\]*[^\s"'\\])?)`, skipSetting),
}

func maskPatterns(s string) string {
	s = maskLogins(s)
	for i := range secretPatterns {
		if slices.ContainsFunc(secretPatterns[i].hints, func(hint string) bool { return strings.Contains(s, hint) }) {
			s = secretPatterns[i].mask(s)
		}
	}
	return s
}

func (sh *secretPattern) mask(s string) string {
	e := edits{text: s}
	for _, m := range sh.pattern.FindAllStringSubmatchIndex(s, -1) {
		start, end := m[len(m)-2], m[len(m)-1]
		if sh.skip == nil || !sh.skip(s[m[2]:m[3]], s[start:end]) {
			e.replace(start, end, Mask)
		}
	}
	return e.result()
}
