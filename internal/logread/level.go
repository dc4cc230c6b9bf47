package logread

import "strings"

// level is the severity that the program gave a line.
type level int

const (
	unlevelled level = iota
	levelInfo
	levelWarn
	levelError
	levelFatal
)

func levelNamed(lower string) level {
	switch lower {
	case "trace", "debug", "dbg", "dbug", "debu", "info", "inf", "information", "notice", "note", "log", "system",
		"verbose", "fine", "hint", "detail", "statement":
		return levelInfo
	case "warn", "warning", "wrn", "warnung", "deprecated", "avertissement", "advertencia", "aviso", "警告", "предупреждение":
		return levelWarn
	case "error", "err", "erro", "eror", "fail", "severe", "fehler", "erreur", "errore", "错误", "エラー", "ошибка":
		return levelError
	case "fatal", "fata", "ftl", "crit", "critical", "emerg", "emergency", "alert", "panic", "dpanic", "schwerwiegend", "致命错误":
		return levelFatal
	}
	return unlevelled
}

// findLevel looks for a level among the first few words. It must be set off by
// capitals, brackets or a colon, or "no error found" would have one.
func findLevel(m message) level {
	const reach = 6
	prose := 0
	for n, i := 0, 0; n < reach && prose < 2 && i < len(m.text); n++ {
		for i < len(m.text) && isLevelBoundary(m.text[i]) {
			i++
		}
		start := i
		for i < len(m.text) && !isLevelBoundary(m.text[i]) {
			i++
		}
		word, text := m.lower[start:i], m.text[start:i]
		var before, after byte = ' ', ' '
		if start > 0 {
			before = m.text[start-1]
		}
		if i < len(m.text) {
			after = m.text[i]
		}
		found := levelNamed(word)
		if strings.HasSuffix(text, "Warning") && after == ':' {
			return levelWarn
		}
		switch {
		case found == unlevelled:
			if after == ' ' && madeOf(word, "") && isLetter(word[0]) {
				prose++
			}
		case len(word) > 1 && (isUpper(text[1]) || text[0] >= 0x80), before == '[' && after == ']', strings.HasPrefix(strings.TrimPrefix(m.text[i:], " "), ":") && prose == 0,
			start == 0 && (word == "fatal" || word == "warning" || word == "warn" || word == "info" || word == "debug"),
			m.starts("php ") && start == len("php "):
			return found
		}
	}
	return unlevelled
}

func isLevelBoundary(c byte) bool { return strings.IndexByte(" []:|<>()!,", c) >= 0 }
