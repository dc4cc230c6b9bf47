package logread

import (
	"regexp"
	"strings"
)

// isVariable reports whether a word is spelled like an environment variable.
func isVariable(word string) bool {
	return len(word) > 2 && isUpper(word[0]) && madeOf(word, "_") && word == strings.ToUpper(word) &&
		levelNamed(strings.ToLower(word)) == unlevelled && !isErrorCode(strings.ToLower(word))
}

func isErrorCode(lower string) bool {
	m := message{lower: lower}
	return errnoNames.Has(lower) || m.starts("err_", "er_", "invalid_", "unknown_", "missing_") ||
		m.has("_error", "_not_found", "_failed", "_denied", "_invalid", "_missing")
}

var acronyms = words(`API URL URI SSL TLS HTTP HTTPS JSON YAML XML SQL AWS GCP JWT DNS TCP UDP CPU GPU CRD PHP JVM ENV GET POST NULL EOF NOT SET DSN`)

// findVariable gives the first word that can only be a variable's name. A word
// with no underscore may be an acronym, so it counts only when loose is set.
func findVariable(s string, loose bool) string {
	plain := ""
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r >= 0x80 || !madeOf(string(r), "_/") }) {
		switch {
		case !isVariable(word):
		case strings.Contains(word, "_"):
			return word
		case loose && plain == "" && !acronyms.Has(word):
			plain = word
		}
	}
	return plain
}

var (
	pydanticField = regexp.MustCompile(`(?i) ([\w.]+) field required`)
	namedSetting  = regexp.MustCompile(`(?i)(?:variable|env var|env|setting|property|config(?:uration)? (?:key|value|option|parameter)|required (?:key|setting|config)):? ['"\x60$]*\{?([a-z][\w.-]*)`)
)

func settingMissing(m message) Clue {
	missing := func(name string) Clue { return Clue{Kind: SettingMissing, Name: name} }
	if before, _, ok := m.cut(": parameter not set", ": parameter null or not set", ": unbound variable"); ok {
		return missing(strings.TrimPrefix(lastItem(before.text), "$"))
	}
	// The message of ${NAME:?message} is the script's own, in any language.
	if parts, ok := shellParts(m); ok && len(parts) >= 2 && isVariable(parts[0]) && !m.has("read", "invalid", "number", "integer") {
		return missing(parts[0])
	}
	switch {
	case m.has("field required") && m.has("validation error"):
		return missing(firstGroup(pydanticField, m.text))
	case m.has("could not resolve placeholder"):
		return missing(m.after("placeholder "))
	case m.has("key not found: ", "keyerror: "):
		// Any dictionary raises this, so only the key's spelling points to the environment.
		if name := m.after("key not found: ", "keyerror: "); isVariable(name) && strings.Contains(name, "_") {
			return missing(name)
		}
		if !m.has("environment variable") || !saysAbsent(m) {
			return Clue{}
		}
	case m.has("notpresent"), m.has("environment variable not found"):
		return missing(findVariable(m.text, false))
	case m.has("missing `") && m.has("environment"):
		return missing(m.after("missing "))
	case m.has(" --", "'--", `"--`) && !m.has("env"), m.has("referenceerror", "nameerror", "no such file"), !saysAbsent(m):
		return Clue{}
	}
	explicit := m.has("environment", "env var", "env ", "env:", "envvar", "variable")
	if name := absentVariable(m, explicit); name != "" {
		return missing(name)
	}
	if m.has("not set", "missing", "required", "must be set", "not defined", "not provided") {
		if name := strings.TrimRight(firstGroup(namedSetting, m.text), "."); strings.ContainsAny(name, "_.") || name != "" && quoted(m.text) == name {
			return missing(name)
		}
		if m.has("environment variable") {
			return missing("")
		}
	}
	return Clue{}
}

func saysAbsent(m message) bool {
	return m.has("not set", "n't set", "unset", "undefined", "not defined", "missing", "required", "requires", "be set", "must be provided",
		"must be specified", "must be defined", "must set", "must specify", "must provide", "is empty", "be empty", "not provided",
		"not specified", "not configured", "please set", "need to set", "need to specify", "no value",
		"nicht gesetzt", "fehlt", "pas défini", "manquant", "no está definid", "não definid", "未设置", "設定されていません", "не задан") ||
		m.has("env", "variable") && m.has("not found", "set the ") ||
		(m.starts("no ") || m.has(" no ")) && m.has(" set", " provided", " given", " specified", " configured", " defined")
}

// absentVariable wants the name in the clause that says it is absent, unless the
// message is explicit that it speaks of a variable.
func absentVariable(m message, explicit bool) string {
	if explicit {
		return findVariable(m.text, true)
	}
	if m.has("column", "table", "header", "permission", "scope", "capabilit") && !m.has("not set") {
		return ""
	}
	for text := range strings.SplitSeq(m.text, ", ") {
		if clause := newMessage(text); saysAbsent(clause) {
			if name := findVariable(text, clause.has(" not set", "must be set", " is required", " is unset", " is empty", " is undefined")); name != "" {
				return name
			}
		}
	}
	return ""
}
