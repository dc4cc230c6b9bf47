package logread

import (
	"path"
	"strings"
)

// cannotExecute recognises a runtime, init or shell that could not run a command.
func cannotExecute(m message) Clue {
	switch {
	case m.has("exec format error", "cannot execute binary file"):
		return Clue{Kind: WrongArchitecture, Path: execTarget(m)}
	case m.has("illegal instruction", "sigill", "cpu does not support", "requires a cpu with"):
		return Clue{Kind: WrongArchitecture}
	case m.has(`\r`, "^m") && m.has("bad interpreter", "no such file", "not found", "illegal option", "invalid option") &&
		m.has(`\r:`, `\r'`, `\r’`, "^m:", "^m'", `-\r`):
		return Clue{Kind: NotExecutable, Detail: CRLF, Path: reportingScript(m)}
	case m.has("bad interpreter"):
		return Clue{Kind: NotExecutable, Detail: Loader, Path: reportingScript(m)}
	case m.has("required file not found"):
		return Clue{Kind: NotExecutable, Detail: Loader, Path: execTarget(m)}
	case m.has("the path `") && m.has("exists but it is not executable"):
		return Clue{Kind: NotExecutable, Detail: Mode, Path: m.after("the path ")}
	case m.has("the path `") && m.has("` is not a regular file") && m.has("not permitted"):
		return Clue{Kind: NotExecutable, Detail: NotAFile, Path: m.after("the path ")}
	case m.has("executable file") && m.has("not found"):
		return Clue{Kind: CommandNotFound, Name: execTarget(m)}
	case m.has("exec", "[dumb-init] ", "spawn ", "env: ", "cannot run program"):
		if c := launchFailure(m); c.Kind != "" {
			return c
		}
	}
	return shellFailure(m)
}

func launchFailure(m message) Clue {
	// The runtime has already found the file when it says one of these.
	found := m.starts("exec /", "exec ./") || m.has("exec user process caused", "exec container process")
	if !found && !m.has(`exec: "`, "tini (", "[dumb-init] ", "fork/exec ", "can't execute", "exec failed", "spawn ", "cannot run program", "open executable") && !m.starts("env: ", "/usr/bin/env: ") {
		return Clue{}
	}
	target := execTarget(m)
	switch {
	case m.has("is a directory"):
		return Clue{Kind: NotExecutable, Detail: NotAFile, Path: target}
	case m.has("permission denied"), m.names("EACCES"), m.has("open executable") && m.has("not permitted"):
		return Clue{Kind: NotExecutable, Detail: Mode, Path: target}
	case !m.has("no such file", "enoent"):
		return Clue{}
	// An init gives the same errno for an absent file. A script named by its full
	// path is nearly always there, and it is its interpreter that is not.
	case found, m.has("tini (", "[dumb-init] ") && path.IsAbs(target) && strings.HasSuffix(target, ".sh"):
		return Clue{Kind: NotExecutable, Detail: Loader, Path: target}
	}
	return Clue{Kind: CommandNotFound, Name: target}
}

func execTarget(m message) string {
	if target := m.after(`exec: `); m.has(`exec: "`) {
		return target
	}
	if m.has("exec user process", "open executable") {
		return ""
	}
	if _, rest, ok := m.cut("exec container process", "executable file `"); ok {
		if target, _, ok := strings.Cut(rest.text, "` not found"); ok {
			return target
		}
		return quoted(rest.text)
	}
	if before, _, ok := m.cut(": cannot execute"); ok {
		return lastItem(before.text)
	}
	if target := m.after("can't execute ", "[dumb-init] ", "fork/exec ", "] exec ", "spawn ", "run program ", "env: "); target != "" {
		return target
	}
	if m.starts("exec /", "exec ./") {
		return m.after("exec ")
	}
	if before, _, ok := m.cut(": exec format error"); ok {
		return lastItem(before.text)
	}
	return findPath(m)
}

// reportingScript gives the script that a shell names first in its message.
func reportingScript(m message) string {
	for part := range strings.SplitSeq(m.text, ": ") {
		if strings.Contains(part, "/") && madeOf(part, "/._-") && !isShell(part) && path.Base(part) != "env" {
			return part
		}
	}
	return ""
}

var shells = words(`sh bash ash dash zsh ksh`)

func isShell(name string) bool { return shells.Has(strings.TrimPrefix(path.Base(name), "-")) }

// shellParts splits "sh: line 3: exec: foo: not found" into what follows the
// shell's own prefix, and reports whether a shell wrote it.
func shellParts(m message) ([]string, bool) {
	first, rest, ok := strings.Cut(m.text, ": ")
	if !ok || strings.Contains(first, " ") {
		return nil, false
	}
	fromShell := isShell(first) || strings.HasSuffix(first, ".sh")
	for {
		part, more, ok := strings.Cut(rest, ": ")
		numbered := number(strings.TrimPrefix(part, "line ")) > 0 || part == "line 0"
		if !ok || !numbered && part != "exec" && part != "eval" {
			break
		}
		fromShell, rest = fromShell || numbered && !isConfigFile(first) && levelNamed(strings.ToLower(first)) == unlevelled, more
	}
	if !fromShell {
		return nil, false
	}
	return strings.Split(rest, ": "), true
}

// isShellError reports a line with a shell's own prefix, whatever its language.
func isShellError(l *line) bool {
	if !l.starts("sh: ", "bash: ", "/", "./") {
		return false
	}
	parts, ok := shellParts(l.message)
	return ok && len(parts) > 1
}

func shellFailure(m message) Clue {
	parts, ok := shellParts(m)
	if !ok || len(parts) != 2 {
		if before, after, ok := m.cut("command not found"); ok {
			if after.starts(": ") {
				return Clue{Kind: CommandNotFound, Name: firstItem(after.text)}
			}
			return Clue{Kind: CommandNotFound, Name: lastItem(before.text)}
		}
		return Clue{}
	}
	name, reason := parts[0], strings.ToLower(parts[1])
	// bash words a failed redirection and a failed command alike, so the name must tell.
	runnable := !strings.Contains(name, " ") && (strings.HasSuffix(name, ".sh") || strings.Contains(name, "bin/") ||
		strings.HasPrefix(name, "./") && path.Ext(name[2:]) == "" || m.has(": exec: "))
	switch {
	case reason == "not found", reason == "command not found", reason == "no such file or directory" && runnable:
		return Clue{Kind: CommandNotFound, Name: name}
	// dash and busybox say "can't create" of a redirection, which leaves only commands.
	case reason == "permission denied" && (runnable || !strings.Contains(name, " ") && (!m.has(": line ", "bash") || m.starts("sh:", "/bin/sh:"))):
		return Clue{Kind: NotExecutable, Detail: Mode, Path: name}
	}
	return Clue{}
}
