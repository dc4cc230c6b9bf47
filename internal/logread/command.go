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

func badArguments(m message) Clue {
	if !m.has("flag", "option", "argument", "command", "choice", "'--", "switch", "parameter") {
		return Clue{}
	}
	_, rest, ok := m.cut("flag provided but not defined", "unknown shorthand flag", "unknown long flag", "unknown flag", "flag needs an argument",
		"unrecognized arguments", "unrecognized argument", "unrecognized vm option", "unrecognized option", "unrecognised option", "unrecognized flag", "unrecognized command",
		"unknown option", "invalid option", "illegal option", "bad option", "no such option", "no such command", "unknown command", "unknown subcommand",
		"unrecognized subcommand", "unknown arguments", "unknown argument", "unexpected argument", "unexpected extra argument", "invalid choice", "arguments are required",
		"required flag(s)", "missing option", "missing argument", "missing required option", "missing required flag", "missing required argument", "required option",
		"requires an argument", "required arguments were not provided", "invalid command", "invalid flag", "error: argument", "for flag", "found argument")
	switch {
	// Redis answers a client with the first, and the others are a function's arguments.
	case m.has("err unknown command", "typeerror", "argumenterror", "illegalargument"):
		return Clue{}
	case !ok && m.has("invalid value", "invalid argument") && m.has(" for '-", ` for "-`):
		_, rest, _ = m.cut(" for ")
	case !ok && m.has(" is required") && m.has("flag -", "option -", "argument -"):
		_, rest, _ = m.cut("flag ", "option ", "argument ")
	case !ok:
		return Clue{}
	}
	if file, _ := findConfigFile(m.text); file != "" && !m.has(" -", "'-", `"-`) {
		return Clue{}
	}
	// getopt prints "invalid option -- 'z'".
	name := firstItem(strings.TrimPrefix(rest.text, " -- "))
	if rest.starts(" in ", " from ", " for ", " type ", " received") {
		// The words were part of a sentence about something else.
		return Clue{}
	}
	if len(name) == 1 && isLetter(name[0]) {
		name = "-" + name
	}
	return Clue{Kind: BadArguments, Name: name}
}

func libraryMissing(m message) Clue {
	_, rest, ok := m.cut("error while loading shared libraries: ", "error loading shared library ", "no module named ", "cannot find module ",
		"cannot find package ", "classnotfoundexception: ", "could not find or load main class ", "noclassdeffounderror: ",
		"cannot load such file -- ", "could not load file or assembly ", "unable to load shared library ", "could not find gem ", "unsatisfiedlinkerror: no ")
	name := firstItem(rest.text)
	switch {
	case m.has("could not initialize class"):
		// The class is there, and its static initialiser threw.
		return Clue{}
	case ok:
		name, _, _ = strings.Cut(name, ",")
	case m.has("cannot open shared object"):
		before, _, _ := m.cut(": cannot open shared object")
		name = lastItem(before.text)
	case m.has("can't locate ") && m.has("@inc"):
		name = m.after("can't locate ")
	case m.has("version `glibc", "version 'glibc") && m.has("not found"):
		name = m.after("version ")
	case m.has(`class "`, "class '") && m.has(`" not found`, "' not found") && m.has("uncaught", "php"):
		name = m.after("class ")
	default:
		return Clue{}
	}
	return Clue{Kind: LibraryMissing, Name: name}
}
