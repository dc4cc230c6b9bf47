// Package logread finds, in the output of a program that died, the line that
// says why. It knows languages and log formats, and nothing of Kubernetes.
package logread

import (
	"cmp"
	"slices"
)

// Kind is the sort of failure that a line reports.
type Kind string

// Each kind's comment names the fields of Clue that it fills where the log gives them.
const (
	// Failure is an error of the program's own that fits no other kind.
	Failure Kind = "failure"
	// SettingMissing is a required variable or setting with no value: Name.
	SettingMissing Kind = "setting-missing"
	// ConfigInvalid is rejected content of a file (Path, LineNumber) or of a
	// variable or setting (Name), with the rejected Value.
	ConfigInvalid Kind = "config-invalid"
	// FileMissing is a file that the program cannot find: Path.
	FileMissing Kind = "file-missing"
	// BadArguments is a rejected flag or subcommand: Name.
	BadArguments Kind = "bad-arguments"
	// CommandNotFound is a command that a shell or launcher cannot find: Name.
	CommandNotFound Kind = "command-not-found"
	// NotExecutable is a file that is there and cannot run: Path, and as Detail
	// one of Mode, NotAFile, CRLF and Loader.
	NotExecutable Kind = "not-executable"
	// WrongArchitecture is "exec format error" (Path) or an illegal instruction.
	WrongArchitecture Kind = "wrong-architecture"
	// LibraryMissing is a shared library, module or class that is not installed: Name.
	LibraryMissing Kind = "library-missing"
	// ConnectFailed is a connection that was not made: Host, IP, Port, and as
	// Detail one of Refused, Timeout and NoRoute.
	ConnectFailed Kind = "connect-failed"
	// NameNotResolved is a failed lookup: Host, Port, and as Detail NoSuchName or
	// NoAnswer where the message tells them apart.
	NameNotResolved Kind = "name-not-resolved"
	// ReadOnly is a write to a read-only file system: Path.
	ReadOnly Kind = "read-only"
	// AddressInUse is a bind to an address that is taken: Port.
	AddressInUse Kind = "address-in-use"
	// PermissionDenied is a refused file (Path) or a refused bind (Port).
	PermissionDenied Kind = "permission-denied"
	// APIForbidden is a refusal by the Kubernetes API: User, Verb, Name (the
	// resource), Group, and Namespace, which is empty at the cluster scope.
	APIForbidden Kind = "api-forbidden"
	// CredentialsRejected is a password or token that a server refused: User, Host, IP, Port.
	CredentialsRejected Kind = "credentials-rejected"
	// TLSFailure is a rejected certificate: Host, and as Detail one of Untrusted,
	// Expired and WrongName.
	TLSFailure Kind = "tls-failure"
	// DiskFull is a write with no space left: Path.
	DiskFull Kind = "disk-full"
	// HeapExhausted is a language runtime out of its own heap. Name is the runtime:
	// "java", "node", "dotnet", "php", "python" or "go".
	HeapExhausted Kind = "heap-exhausted"
	// LimitReached is an exhausted kernel limit: as Detail one of Inotify,
	// Descriptors and Processes.
	LimitReached Kind = "limit-reached"
)

// Detail refines a Kind.
type Detail string

// The details, grouped by the kind that they refine.
const (
	Mode Detail = "mode"
	// NotAFile is a folder, or anything else that is no regular file.
	NotAFile Detail = "not-a-file"
	CRLF     Detail = "crlf"
	// Loader is "no such file" for a file that was found: its interpreter or its
	// dynamic loader is what is missing.
	Loader Detail = "loader"

	Refused Detail = "refused"
	Timeout Detail = "timeout"
	NoRoute Detail = "no-route"

	NoSuchName Detail = "no-such-name"
	NoAnswer   Detail = "no-answer"

	Untrusted Detail = "untrusted"
	Expired   Detail = "expired"
	WrongName Detail = "wrong-name"

	Inotify     Detail = "inotify"
	Descriptors Detail = "descriptors"
	Processes   Detail = "processes"
)

// Clue is one line, understood.
type Clue struct {
	Kind   Kind
	Detail Detail
	// Index is the line's position in the input.
	Index int
	// Text is the line's message, with no colour codes, timestamp or JSON wrapping.
	Text string
	// Fatal is set when the line is the program's stated reason for ending: a panic,
	// an uncaught exception, a fatal level, or an error with nothing but an
	// aftermath below it. It is unset when the program carried on afterwards.
	Fatal bool
	// Recovered is set on a failed attempt that the log later reports success after.
	// Only Others have it.
	Recovered bool

	Name, Value, Path            string
	LineNumber                   int
	Host, IP                     string
	Port                         int
	User, Verb, Group, Namespace string
}

// Reading is what a log says about the end of a run.
type Reading struct {
	// Decisive is the line that best says why the program ended, or nil when no
	// line reports a failure. A line that merely warns is never decisive.
	Decisive *Clue
	// Others are the remaining lines of a kind other than Failure, warnings
	// included, last first and without repeats.
	Others []Clue
	// Frame is the top stack frame in the program's own code, such as
	// "main.load (/src/main.go:42)".
	Frame string
	// Listening lists the ports that the program said it serves.
	Listening []int
	// Stopping is the index of the last line in which the program says that it was
	// told to stop, or is draining or shutting down gracefully; or -1.
	Stopping int
}

// Read weighs the lines of one run, oldest first.
func Read(lines []string) Reading {
	parsed := parseLines(lines)
	events := groupEvents(parsed)
	classifyEvents(events, parsed)
	summarizeFollowing(events, parsed)

	reading := Reading{Listening: listening(parsed), Stopping: stopping(parsed)}
	if cause, end := findDecisive(events); cause != nil {
		clue := cause.clue
		clue.Fatal, clue.Recovered = end.fatal(), false
		reading.Decisive = &clue
		reading.Frame = cmp.Or(cause.frame, end.frame)
	}
	reading.Others = others(events, reading.Decisive)
	return reading
}

func others(events []*event, decisive *Clue) []Clue {
	// A retry differs from the last one in its counter, so the text is no key.
	key := func(c Clue) Clue {
		c.Index, c.Text, c.Fatal, c.Recovered = 0, "", false, false
		return c
	}
	seen := map[Clue]bool{}
	if decisive != nil {
		seen[key(*decisive)] = true
	}
	var clues []Clue
	for _, e := range slices.Backward(events) {
		if k := key(e.clue); k.Kind != Failure && !e.usage && !seen[k] {
			seen[k] = true
			clues = append(clues, e.clue)
		}
	}
	return clues
}
