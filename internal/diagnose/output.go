package diagnose

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/report"
)

// output is what the subject's last run, or the runtime on its behalf, had to say.
type output struct {
	// log is the run's log, and lines its text.
	log   evidence.Fact[evidence.Log]
	lines []string
	logread.Reading
	// clue is the decisive line, from origin: "log", "message" or "runtime".
	clue   *logread.Clue
	origin string
	// copied is set when the clue is from a termination message that may be only the tail of a log.
	copied bool
}

// fatal reports whether the program gave a reason of its own for ending.
func (o *output) fatal() bool { return o.clue != nil && o.clue.Fatal }

// nodeProgram is a failure to run one of the node's own programs, which reads like one of the container's command.
var nodeProgram = regexp.MustCompile(`(?is)(?:unable to retrieve OCI runtime error|error (?:running|executing) (?:\w+ )?hook|failed to start shim).*(?:exec|no such file|not found)`)

func (p *Pass) read() *output {
	if p.output != nil {
		return p.output
	}
	o := &output{Reading: logread.Reading{Stopping: -1}}
	p.output = o
	if message := p.runtimeMessage(); message != "" {
		if o.origin = "runtime"; !nodeProgram.MatchString(message) {
			o.clue = logread.Read([]string{message}).Decisive
		}
		return o
	}
	// What a program wrote before the kernel killed it is worth a request only in a full account.
	if run := p.container.LastRun(); p.symptom == unstartable || p.symptom == crashing && run != nil && run.Reason == "OOMKilled" && len(p.named) != 1 {
		return o
	}
	o.log = p.rightLog()
	o.lines = textOf(o.log)
	o.Reading = logread.Read(o.lines)
	o.clue, o.origin = o.Decisive, "log"
	if p.symptom == unready {
		o.clue = o.waitingOn()
	}
	if run := p.container.LastRun(); p.symptom == crashing && run != nil {
		// A program that went on to succeed did not end of its error.
		if run.ExitCode == 0 && o.clue != nil && !o.clue.Fatal {
			o.clue = nil
		}
		o.weighMessage(run.Message, p.container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError)
		o.copied = o.origin == "message" && (partial(p.pod) || p.container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError)
	}
	return o
}

// waitingOn returns the failure that a program was still retrying when its log ends, or when it was told to stop.
func (o *output) waitingOn() *logread.Clue {
	const aftermath = 3
	end := len(o.lines)
	if o.Stopping >= 0 {
		end = o.Stopping
	}
	clues := o.Others
	if o.Decisive != nil {
		clues = append([]logread.Clue{*o.Decisive}, clues...)
	}
	for _, clue := range clues {
		if clue.Recovered || clue.Index < end-aftermath || clue.Kind == logread.Failure {
			continue
		}
		// An error that was logged once was got over.
		earlier := logread.Read(o.lines[:clue.Index])
		alike := func(c logread.Clue) bool { return c.Kind == clue.Kind && c.Host == clue.Host && c.IP == clue.IP }
		if slices.ContainsFunc(earlier.Others, alike) || earlier.Decisive != nil && alike(*earlier.Decisive) {
			return &clue
		}
	}
	return nil
}

// weighMessage puts a termination message before the log, unless it is only a
// copy of the log's tail, or the log is more exact.
func (o *output) weighMessage(message string, mayBeLog bool) {
	message = strings.TrimSpace(message)
	lines := strings.Split(message, "\n")
	if message == "" || mayBeLog && slices.ContainsFunc(o.lines, func(l string) bool { return strings.Contains(l, lines[len(lines)-1]) }) {
		return
	}
	reading := logread.Read(lines)
	said := reading.Decisive
	if said == nil && mayBeLog && len(o.lines) == 0 {
		o.lines, o.Reading = lines, reading
		return
	}
	if said == nil {
		said = &logread.Clue{Kind: logread.Failure, Text: message, Fatal: true}
	}
	if said.Kind == logread.Failure && o.fatal() && o.clue.Kind != logread.Failure {
		return
	}
	o.clue, o.origin = said, "message"
	if reading.Frame != "" {
		o.Frame = reading.Frame
	}
}

// waitingMessage is why the container waits. Where the status does not hold that, an Event does.
func (p *Pass) waitingMessage() string {
	if _, message := p.container.Waiting(); message != "" {
		return message
	}
	if e := p.containerEvent(p.container.Name, "Failed", "Error: "); e != nil {
		return strings.TrimPrefix(messageOf(e), "Error: ")
	}
	return ""
}

// runtimeMessage is the error of a container whose process never started.
func (p *Pass) runtimeMessage() string {
	reason, message := p.container.Waiting()
	run := p.container.LastRun()
	switch {
	case p.symptom == unready:
	case p.symptom == unstartable, reason == "RunContainerError" && (message != "" || !neverStarted(run)):
		return p.waitingMessage()
	case neverStarted(run):
		return run.Message
	}
	return ""
}

func neverStarted(run *corev1.ContainerStateTerminated) bool {
	return run != nil && (run.Reason == "StartError" || run.Reason == "ContainerCannotRun")
}

// messageInStatus reports whether runtimeMessage is the status's own. An Event that stands in for it may tell of an earlier try.
func (p *Pass) messageInStatus() bool {
	_, message := p.container.Waiting()
	return message != "" || p.symptom == crashing && neverStarted(p.container.LastRun())
}

// excerpt is the part of the log around the decisive line, or else its end.
func (p *Pass) excerpt() *report.Excerpt {
	const before, after = 6, 5
	o := p.output
	if o == nil || len(o.lines) == 0 {
		return nil
	}
	from, to, decisive := max(len(o.lines)-before-after, 0), len(o.lines), -1
	if o.Decisive != nil && p.ending().by == itself {
		from, to = max(o.Decisive.Index-before, 0), min(o.Decisive.Index+after+1, len(o.lines))
		decisive = o.Decisive.Index - from
	}
	return &report.Excerpt{Source: p.here("log", "").Source, Lines: o.lines[from:to], Decisive: decisive}
}
