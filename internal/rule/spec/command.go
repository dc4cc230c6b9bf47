package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	corev1 "k8s.io/api/core/v1"
)

// DescribeHook writes what a preStop or postStart hook does.
func DescribeHook(h *corev1.LifecycleHandler) string {
	switch {
	case h.Exec != nil:
		return CommandText(h.Exec.Command)
	case h.HTTPGet != nil:
		return fmt.Sprintf("GET :%s%s", h.HTTPGet.Port.String(), h.HTTPGet.Path)
	case h.Sleep != nil:
		return fmt.Sprintf("sleep %d", h.Sleep.Seconds)
	}
	return "a TCP connection"
}

// Shells are the programs that take a script with -c.
var Shells = []string{"sh", "bash", "ash", "dash", "zsh"}

// ScriptOf returns the script of a command such as `sh -c SCRIPT`.
func ScriptOf(command []string) (string, bool) {
	if len(command) < 3 || !slices.Contains(Shells, path.Base(command[0])) {
		return "", false
	}
	for i, word := range command[1 : len(command)-1] {
		if strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c") {
			return command[i+2], true
		}
	}
	return "", false
}

// CommandText writes a command for a person: a shell's script alone, or else the quoted words.
func CommandText(command []string) string {
	if script, ok := ScriptOf(command); ok {
		return script
	}
	return shellescape.QuoteCommand(command)
}

// YAMLList writes words as a YAML list on one line.
func YAMLList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = fmt.Sprintf("%q", word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
