// Package rule is what a cause is written against: a [Cause] has a rule, which reads a
// [Pass] and reports a [Finding]. Helpers are plain functions of a Pass, in these packages:
//
//   - kube reads owners, Events, nodes and Services.
//   - spec reads a container's mounts, environment, ports, probes and limits.
//   - lastrun says how a container's last run ended, and what its log says.
//   - fix makes the steps of a fix, with their commands.
//   - blame explains a Service or a webhook that is down.
package rule

import (
	"github.com/podcause/podcause/internal/specdiff"
	"github.com/podcause/podcause/report"
)

// Cause is one kind of fault, and the rule that recognises it.
type Cause struct {
	ID  report.Cause
	Doc Doc
	// On is the set of symptoms that Check is run for.
	On Symptom
	// Check has no context, error or clock: it cannot wait or fail.
	Check func(*Pass)

	// The rest is optional.

	// Explains lists the vaguer causes that this one replaces.
	Explains []report.Cause
	// SpecFields are the parts of a pod's spec that can cause it. A rollout's changes to them are listed first.
	SpecFields specdiff.Field
	// StopsWrites marks a cause that lies in admission, which would stop the patch of a release too.
	StopsWrites bool
	// ConfirmIf must also hold for a finding to stay confirmed.
	ConfirmIf func(*Pass) bool
	// Variant separates replicas whose statuses give the same reason, so that each kind is examined.
	Variant func(*Subject) string
	// Seek finds subjects that a scan for broken pods skips. Its Pass has no Subject.
	// A pod that it returns with no symptom goes through triage.
	Seek func(*Pass) []*Subject
}

// Doc is the text of `explain` and of the cause's page in the manual.
type Doc struct {
	// Title is one line. Meaning says what kubectl shows and why, Confirm how it is recognised, and Fix what to do.
	Title, Meaning, Confirm, Fix string
	// Statuses are what the STATUS column of `kubectl get` shows for it.
	Statuses []string
}

// Undetermined is the cause of a symptom that no other rule explains.
const Undetermined report.Cause = "undetermined"
