package report

import "time"

// Release is the result of one `release`: what was checked, and what was done.
type Release struct {
	SchemaVersion int         `json:"schemaVersion"`
	ObservedAt    time.Time   `json:"observedAt"`
	Pod           ReleasedPod `json:"pod"`
	Action        Action      `json:"action"`
	// Finalizer is the entry that RemoveFinalizer removes.
	Finalizer string  `json:"finalizer,omitempty"`
	DryRun    bool    `json:"dryRun"`
	Outcome   Outcome `json:"outcome"`
	// Summary is the outcome in a sentence: for a refusal, its reason.
	Summary string `json:"summary"`
	// Diagnosis is what held the pod when it was checked.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	Checks    []Check    `json:"checks"`
	Confirmed []string   `json:"confirmed"`
	// Plan describes the write.
	Plan string `json:"plan"`
	// Leaks says what skipping the finalizer may cost.
	Leaks string `json:"leaks,omitempty"`
	// Backup is the path of the file that was stored before the write.
	Backup string `json:"backup,omitempty"`
	// EventError says why no Event was left after the write.
	EventError string `json:"eventError,omitempty"`
	// HeldBy lists the finalizers that keep the pod after the write.
	HeldBy []string `json:"heldBy,omitempty"`
	// Next is what to do about a pod that is still there after the write.
	Next []Step `json:"next,omitempty"`
	Gaps []Gap  `json:"gaps"`
}

// ReleasedPod identifies the pod that was checked.
type ReleasedPod struct {
	Ref
	UID  string `json:"uid,omitempty"`
	Node string `json:"node,omitempty"`
}

// Action is one of the two writes that a release can make.
type Action string

// A pod with a finalizer on a dead node needs both, in this order.
const (
	ForceDelete     Action = "force-delete"
	RemoveFinalizer Action = "remove-finalizer"
)

// Outcome is how a release ended.
type Outcome string

const (
	// Refused means that nothing was changed.
	Refused Outcome = "refused"
	// Allowed means that the checks passed, and nothing has been written.
	Allowed Outcome = "allowed"
	// Written means that the server accepted the write, and its effect was not awaited.
	Written Outcome = "written"
	// Released means that the write had its effect. Other finalizers may keep the pod.
	Released Outcome = "released"
	// TimedOut means that the server accepted the write, and its effect was not seen in time.
	TimedOut Outcome = "timed-out"
)

// Diagnosis is the part of an incident that a release shows.
type Diagnosis struct {
	Cause      Cause      `json:"cause"`
	Confidence Confidence `json:"confidence"`
	Summary    string     `json:"summary"`
	// Fix is the fix to try before forcing. It is missing when there is none.
	Fix *Step `json:"fix,omitempty"`
}

// Check is one condition of a safe release.
type Check struct {
	Name     string      `json:"name"`
	Result   CheckResult `json:"result"`
	Evidence []string    `json:"evidence"`
	// VouchedBy is the confirmation that it passed on.
	VouchedBy string `json:"vouchedBy,omitempty"`
	// Needs says what would make it pass.
	Needs string `json:"needs,omitempty"`
}

// CheckResult is the outcome of a check.
type CheckResult string

// Only CheckPassed lets a release go ahead.
const (
	CheckPassed  CheckResult = "passed"
	CheckFailed  CheckResult = "failed"
	CheckUnknown CheckResult = "unknown"
)
