package logread

import (
	"path"
	"regexp"
	"strings"
)

var configExtensions = words(`.conf .cfg .cnf .config .ini .yaml .yml .json .toml .properties .xml .hcl .env`)

func isConfigFile(name string) bool {
	return strings.Contains(name, ".") && configExtensions.Has(path.Ext(name)) && madeOf(name, "/._-") && name != "process.env" &&
		(strings.Contains(name, "/") || strings.Count(name, ".") == 1 || strings.HasPrefix(name, "app"))
}

// findConfigFile gives the first configuration file named, with the line of "file:line".
func findConfigFile(s string) (file string, lineNumber int) {
	for field := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ' ' || r == '=' || r == '(' }) {
		name, position, _ := strings.Cut(bare(field), ":")
		if name = bare(name); isConfigFile(name) {
			position, _, _ = strings.Cut(position, ":")
			return name, number(position)
		}
	}
	return "", 0
}

var (
	pydanticInput = regexp.MustCompile(`validation errors? for \S+ ([\w.]+) `)
	lineMention   = regexp.MustCompile(`\bline:? (\d+)`)
)

func configInvalid(m message) Clue {
	c := Clue{Kind: ConfigInvalid}
	c.Path, c.LineNumber = findConfigFile(m.text)
	c.Value = rejectedValue(m)
	rejects := m.has("invalid", "pars", "syntax", "malformed", "unmarshal", "decod", "unknown", "unexpected", "unrecognized", "unsupported", "not allowed", "not valid",
		"not a valid", "must be", "expected", "bad ", "duplicate", "illegal", "directive", "not a number", "out of range", "incorrect", "validat")
	switch {
	case m.has("loaded ", "is ok", "is valid", "successful") && !m.has("not ", "fail", "error"):
		return Clue{}
	case m.has("no such file", "enoent", "not found", "does not exist") && c.LineNumber == 0:
		return Clue{}
	case m.has("validation error") && m.has("input_value=") && (m.has("settings", "config") || strings.HasPrefix(c.Value, "tcp://")):
		c.Name = firstGroup(pydanticInput, m.text)
	case m.has("unknown variable '"):
		c.Name, c.Value, _ = strings.Cut(m.after("unknown variable "), "=")
	case m.has("failed to bind properties under"):
		c.Name = m.after("properties under ")
	case m.has("yaml: ", "yaml.scanner", "yaml.parser", "yamlexception", "snakeyaml", "psych::syntaxerror", "toml: ", "tomldecodeerror", "toml parse error", "configparser.", "fatal config file error") &&
		(c.Path == "" || rejects || m.has("line ")):
	case c.Path != "" && (rejects || c.LineNumber != 0 || m.has(" line ")):
	case m.has("invalid config", "bad config", "configuration error", "config error", "error in config", "configuration is invalid", "config is invalid", "parse config", "parsing config"):
		c.Name = findVariable(m.text, false)
	// A Service link's URL turns up where a program expects a port, in any wording.
	case strings.HasPrefix(c.Value, "tcp://"):
		c.Name = findVariable(m.text, false)
	case rejects:
		if c.Name = findVariable(m.text, c.Value != ""); c.Name == "" || !m.has("invalid", "pars", "must be", "valid", "not a number", "unsupported", "out of range", "unknown") ||
			m.has("state ", "status ", "code ", "event ", "type ") && !m.has("env") ||
			m.has("sql", "relation", "column", "rpc error") && !m.has("mysql_", "sql_") {
			return Clue{}
		}
	default:
		return Clue{}
	}
	if c.LineNumber == 0 && m.has("line") {
		c.LineNumber = number(firstGroup(lineMention, m.lower))
	}
	if _, echoed, ok := m.cut(">>> '"); ok {
		c.Name = firstItem(echoed.text)
	}
	if c.Path != "" && c.Name == "" {
		c.Name = m.after("unknown directive ", "unknown field ", "unknown key ", "configuration parameter ", "for parameter ")
	}
	return c
}

// isParseError reports a JSON decoder's complaint, which may as well be about a
// response as about a file.
func isParseError(m message) bool {
	return m.has("invalid character '", "jsondecodeerror", "jsonparseexception", " in json at ", "is not valid json", "unexpected end of json", "cannot unmarshal")
}

func rejectedValue(m message) string {
	if i := strings.Index(m.lower, "tcp://"); i >= 0 && m.has("invalid", "pars", "number", "integer", "valid", "convert", "format", "port") {
		value, _, _ := strings.Cut(m.text[i:], " ")
		if end := strings.IndexAny(value, quotes); end >= 0 {
			value = value[:end]
		}
		return bare(value)
	}
	if _, rest, ok := m.cut("input_value=", "with base 10: ", "for input string: ", "parsing ", "invalid value ", "invalid duration ", "value: ", ", got ", "invalid port ", "invalid number "); ok {
		if value := firstItem(rest.text); value == quoted(rest.text) && !isConfigFile(value) && !isVariable(value) {
			return value
		}
	}
	if name := findVariable(m.text, false); name != "" {
		if _, rest, _ := strings.Cut(m.text, name); strings.HasPrefix(rest, "=") {
			return firstItem(rest)
		} else if value := quoted(strings.TrimLeft(rest, quotes)); value != name {
			return value
		}
	}
	return ""
}
