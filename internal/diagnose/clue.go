package diagnose

import (
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/report"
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
	if !o.clue.Fatal && p.symptom == crashing && o.origin == "log" {
		f.Confidence = report.Possible
	}
	text := o.clue.Text
	if _, rest, ok := strings.Cut(text, "container process: "); ok && o.origin == "runtime" {
		text = strings.TrimSuffix(strings.TrimPrefix(rest, "error during container init: "), ": unknown")
	}
	f.prove(p.here(o.origin, "%s", text))
	return f
}

// corroborate confirms a finding when the cluster bears out what the log says,
// and the run ended on that line: at once, and not by a signal.
func (p *Pass) corroborate(f *Finding) {
	if f.Confidence != report.Likely || p.symptom == unready {
		return
	}
	if p.symptom == crashing && p.read().origin == "log" {
		o, run := p.read(), p.ending().run
		at := linesOf(o.log)[o.clue.Index].At
		if run == nil || run.ExitCode == 0 || signalNames[run.ExitCode-128] != "" || !at.IsZero() && run.FinishedAt.Sub(at) > clockSlack {
			return
		}
	}
	f.Confidence = report.Confirmed
}
