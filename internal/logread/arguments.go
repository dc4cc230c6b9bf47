package logread

import "strings"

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
