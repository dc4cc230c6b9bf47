package diagnose

import (
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// clue returns the decisive line if it is of a kind, and if the run ended by
// itself. What a killed program last said did not kill it.
func (p *Pass) clue(kind logread.Kind) *logread.Clue {
	o := p.read()
	if p.ending().by != itself || o.clue == nil || o.clue.Kind != kind {
		return nil
	}
	return o.clue
}

// connectClue is the connection that failed. It also covers a program that a probe
// killed while it did nothing but retry one.
func (p *Pass) connectClue() *logread.Clue {
	if k := p.probeKill(); k != nil && !k.hadPassed(p) {
		if clue := p.read().waitingOn(); clue != nil && clue.Kind == logread.ConnectFailed {
			p.read().clue = clue
			return clue
		}
	}
	return p.clue(logread.ConnectFailed)
}

// noteFrame adds the top stack frame in the program's own code.
func (p *Pass) noteFrame(f *Finding) {
	if frame := p.read().Frame; frame != "" {
		f.prove(p.here("log", "at %s", frame))
	}
}

// startClue is clue for the faults that the runtime can report as well as a shell.
func (p *Pass) startClue(kind logread.Kind) *logread.Clue {
	if o := p.read(); p.ending().by == runtimeError && o.clue != nil && o.clue.Kind == kind {
		return o.clue
	}
	return p.clue(kind)
}

// fromClue starts a finding that rests on the decisive line.
func (p *Pass) fromClue(summary string) Finding {
	o := p.read()
	f := Finding{Confidence: report.Likely, Summary: summary}
	if p.symptom == unready {
		f.Severity = report.Warning
	}
	if !o.clue.Fatal && p.symptom == crashing && (o.origin == "log" || o.copied) {
		f.Confidence = report.Possible
	}
	text := o.clue.Text
	if _, rest, ok := strings.Cut(text, "container process: "); ok && o.origin == "runtime" {
		text = strings.TrimSuffix(strings.TrimPrefix(rest, "error during container init: "), ": unknown")
	}
	f.prove(p.here(o.origin, "%s", text))
	return f
}

// confirmFromRuntime confirms a finding that the runtime's own error in the status settles.
func (p *Pass) confirmFromRuntime(f *Finding) {
	if p.ending().by == runtimeError && p.messageInStatus() && p.endingIsLatest() {
		f.Confidence, f.FromStatus = report.Confirmed, true
	}
}

// corroborate confirms a finding when the cluster bears out what was said, and that is seen to be why the container is down.
func (p *Pass) corroborate(f *Finding) {
	switch {
	case f.Confidence != report.Likely, p.symptom == unready:
	case p.symptom == stalled, p.ending().by == runtimeError && p.messageInStatus(), p.ending().by == itself && p.endedOnClue():
		f.Confidence = report.Confirmed
	}
}

// endedOnClue reports whether the run is seen to have ended on its decisive line: at once, with
// a code of its own, and before a probe could have killed it. A probe's kill leaves only
// an Event, and that may have expired or been rate-limited, so the run's length has to rule it out.
func (p *Pass) endedOnClue() bool {
	o, run := p.read(), p.ending().run
	lasted, timed := podstate.Lifetime(run)
	if !timed || run.ExitCode == 0 || signalNames[run.ExitCode-128] != "" || !o.fatal() || o.copied || p.outlivedAProbe(lasted) {
		return false
	}
	if o.origin == "message" {
		return true
	}
	// A log with no times may be of any run, and may have been cut after that line.
	at := linesOf(o.log)[o.clue.Index].At
	return !at.IsZero() && run.FinishedAt.Sub(at) <= clockSlack
}
