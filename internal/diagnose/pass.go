package diagnose

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// Pass is one subject, as a rule sees it.
type Pass struct {
	*run
	*subject
	stage    report.Stage
	cause    *Cause
	findings []*Finding

	// What several rules read is worked out once.
	ended  *ending
	output *output
	needed []*write
}

// Finding is a rule's claim about a subject.
type Finding struct {
	Confidence report.Confidence
	// Severity is Error when empty.
	Severity report.Severity
	Summary  string
	// Culprit is the subject's workload when empty.
	Culprit  report.Ref
	Evidence []report.Evidence
	Fix      []report.Step
	// Upstream holds pods whose own fault would explain this one. If one of them
	// has a cause, this finding is folded under it.
	Upstream []*corev1.Pod
	// Awaits holds the objects that must go before the subject can. It is folded under the worst of them.
	Awaits []report.Ref
	// Later marks a cause that will hold a deletion at a stage yet to come.
	Later bool
	// Finalizer is the one that the finding is about. It explains no finding about another.
	Finalizer string
	// BlocksDelete marks a cause that would stop a force delete too.
	BlocksDelete bool
	// FromStatus marks a finding that rests on the container's status alone, so
	// that it is as firm for a replica with the same status.
	FromStatus bool

	cause *Cause
}

// Report records a finding of the cause being checked.
func (p *Pass) Report(f Finding) {
	f.cause = p.cause
	f.Severity = cmp.Or(f.Severity, report.Error)
	p.findings = append(p.findings, &f)
}

func (f *Finding) prove(e ...report.Evidence) { f.Evidence = append(f.Evidence, e...) }
func (f *Finding) advise(s ...report.Step)    { f.Fix = append(f.Fix, s...) }

// evidenceLimit keeps a runaway message from filling the report.
const evidenceLimit = 600

// seen is an observation made at source.
func seen(source, format string, args ...any) report.Evidence {
	return report.Evidence{Source: source, Text: phrase.Clip(fmt.Sprintf(format, args...), evidenceLimit)}
}

// here is an observation made in one part of the subject, such as its "status".
func (p *Pass) here(part, format string, args ...any) report.Evidence {
	source := part + " " + p.ref.Name
	if p.ref.Namespace != "" {
		source = part + " " + p.ref.Namespace + "/" + p.ref.Name
	}
	if p.container != nil {
		source += " " + p.container.Name
	}
	return seen(source, format, args...)
}

func step(format string, args ...any) report.Step {
	return report.Step{Text: fmt.Sprintf(format, args...)}
}

// since, ago and lasting tell an age as "5m", "5m ago" and " for 5m", and never from a missing time.
func (r *run) since(t time.Time) string { return phrase.Between(t, r.now) }
func (r *run) ago(t time.Time) string   { return phrase.Ago(t, r.now) }
func (r *run) lasting(preposition string, t time.Time) string {
	return phrase.Lasting(preposition, t, r.now)
}

// runningFor starts a sentence about the subject's running container.
func (p *Pass) runningFor() string {
	if span := p.lasting("for", p.container.Status.State.Running.StartedAt.Time); span != "" {
		return "it has run" + span
	}
	return "it is running"
}

func podRef(pod *corev1.Pod) report.Ref { return evidence.Pods.Ref(pod.Namespace, pod.Name) }

// summaryLimit is the most of a log line that a summary repeats.
const summaryLimit = 120

func (p *Pass) explained() bool {
	for _, f := range p.findings {
		if !f.Later {
			return true
		}
	}
	return false
}
