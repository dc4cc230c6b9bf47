package diagnose

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// verdict is a subject with the finding that holds it now.
type verdict struct {
	*subject
	*Finding
	affected report.Affected
	log      *report.Excerpt
	// borrowed is set when the finding is a sampled replica's.
	borrowed bool
	// parent is the verdict that this one is folded under.
	parent *verdict
}

// examine holds every cause against a subject. It returns nil when none fits.
func (r *run) examine(s *subject) (v *verdict) {
	r.guard("the examination of "+argument(s.ref), func() {
		if s.symptom == crashing && r.newPass(s).restartedOnRequest() {
			s = r.excuseRestart(s)
		}
		if s != nil {
			v = r.newPass(s).examine()
		}
	})
	return v
}

func (p *Pass) examine() *verdict {
	s, everyRuleRan := p.subject, true
	for _, c := range All {
		// A rule whose cause is already explained would only cost requests.
		settled := func(f *Finding) bool {
			return !f.Later && f.Finalizer == "" && f.Confidence != report.Possible && slices.Contains(f.cause.Explains, c.ID)
		}
		if c.On&s.symptom != 0 && (p.record != nil || !slices.ContainsFunc(p.findings, settled)) {
			everyRuleRan = p.check(c) && everyRuleRan
		}
	}
	now, next := rank(p.findings)
	if now == nil {
		return nil
	}
	if !everyRuleRan {
		now.Confidence = now.Confidence.AtMost(report.Likely)
	}
	p.compare(now)
	v := p.conclude(now)
	v.log = p.excerpt()
	if s.symptom&(deleting|lingering) != 0 {
		v.affected.Next = next
	}
	if s.symptom == deleting {
		p.noteOtherFinalizers(v.Finding)
		v.affected.Force = p.forceVerdict()
		if !tabled(p.pod) {
			v.affected.Deletion = p.describeDeletion()
		}
	}
	return v
}

// check runs one rule. If it panics, what it had found is dropped.
func (p *Pass) check(c *Cause) (finished bool) {
	before := len(p.findings)
	p.cause = c
	if finished = p.guard(c.rule(), func() { c.Check(p) }); !finished {
		p.findings = p.findings[:before]
	}
	if p.record != nil {
		p.record(Trial{Object: p.ref, Cause: c.ID, Fired: len(p.findings) > before})
	}
	return finished
}

func (r *run) newPass(s *subject) *Pass {
	p := &Pass{run: r, subject: s}
	if s.pod != nil {
		p.stage = podstate.StageOf(s.pod, r.now)
	}
	return p
}

// rank picks the finding that holds the subject now, and the causes that will hold it afterwards.
func rank(findings []*Finding) (now *Finding, next []report.Cause) {
	firm := func(f *Finding) bool { return f.Confidence != report.Possible }
	standing := slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool {
		return slices.ContainsFunc(findings, func(by *Finding) bool {
			related := f.Finalizer == "" || f.Finalizer == by.Finalizer
			return related && by.Later == f.Later && (firm(by) || !firm(f) || f.Severity == report.Info) && slices.Contains(by.cause.Explains, f.cause.ID)
		})
	})
	for _, f := range standing {
		if !f.Later && (now == nil || firm(f) && !firm(now)) {
			now = f
		}
	}
	for _, f := range standing {
		// Every finalizer has to go, however little is known of it.
		another := now != nil && !f.Later && f.Finalizer != "" && f.Finalizer != now.Finalizer
		if f != now && (firm(f) || another) && f.Severity == report.Error && !slices.Contains(next, f.cause.ID) {
			next = append(next, f.cause.ID)
		}
	}
	return now, next
}

// conclude makes a finding the subject's verdict.
func (p *Pass) conclude(found *Finding) *verdict {
	f := *found
	switch {
	case p.symptom == deleting && p.clockLags() && !p.seenOverdue():
		f.Confidence = f.Confidence.AtMost(report.Possible)
	case p.pod != nil && partial(p.pod) && !f.FromStatus:
		f.Confidence = f.Confidence.AtMost(report.Likely)
	}
	if p.symptom == deleting && f.Confidence == report.Confirmed && !p.rivalsRuledOut(f.cause.ID) {
		f.Confidence = report.Likely
	}
	a := report.Affected{Ref: p.ref, UID: string(p.object.GetUID()), Stage: p.stage, Cause: f.cause.ID, Confidence: f.Confidence, Summary: f.Summary}
	workload := p.ref
	if p.pod != nil {
		a.Node = p.pod.Spec.NodeName
		if workload = p.workload(p.pod); workload != p.ref {
			a.Workload = &workload
		}
	}
	f.Culprit = cmp.Or(f.Culprit, workload)
	if c := p.container; c != nil {
		a.Container, a.Role = c.Name, c.Role
		if p.symptom != ghost {
			a.Restarts = restartsOf(c)
		}
	}
	if tabled(p.pod) {
		a.Stage = ""
		if a.Restarts != nil {
			a.Restarts.Runs = nil
		}
	}
	if f.Severity == report.Error && p.overOrRecovering() {
		f.Severity = report.Warning
	}
	if p.madeGood() {
		f.Severity = report.Info
	}
	return &verdict{subject: p.subject, Finding: &f, affected: a}
}

// madeGood reports whether the subject is a failed try of a Job that went on to complete.
func (p *Pass) madeGood() bool {
	if p.stage != report.Finished {
		return false
	}
	return slices.ContainsFunc(p.owners(p.pod), func(o owner) bool {
		job, ok := o.object.Or(nil).(*batchv1.Job)
		return ok && podstate.JobIs(job, batchv1.JobComplete)
	})
}

// overOrRecovering reports whether a fault is not an outage now: the pod has
// failed for good or is on its way out, or its container is ready and has outlived the run that crashed.
func (p *Pass) overOrRecovering() bool {
	if p.stage == report.Finished || p.container != nil && p.pod.DeletionTimestamp != nil {
		return true
	}
	if p.symptom != crashing || !p.container.Status.Ready || p.container.Status.State.Running == nil {
		return false
	}
	return p.now.After(recoveredBy(*p.container))
}

// recoveredBy is when a running container will have well outlived the run that crashed.
func recoveredBy(c podstate.Container) time.Time {
	lasted, _ := podstate.Lifetime(c.LastRun())
	return c.Status.State.Running.StartedAt.Add(2*lasted + readyTime)
}

func restartsOf(c *podstate.Container) *report.Restarts {
	out := &report.Restarts{Count: c.Status.RestartCount}
	out.Waiting, _ = c.Waiting()
	for _, run := range endedRuns(c) {
		entry := report.Run{ExitCode: run.ExitCode, Reason: run.Reason, FinishedAt: run.FinishedAt.UTC()}
		if _, started := podstate.Lifetime(run); started {
			entry.StartedAt = run.StartedAt.UTC()
		}
		out.Runs = append(out.Runs, entry)
	}
	return out
}

func (r *run) keep(s *subject, v *verdict) {
	verdicts := r.byObject[s.ref]
	if v != nil {
		r.verdicts, verdicts = append(r.verdicts, v), append(verdicts, v)
	}
	r.byObject[s.ref] = verdicts
}
