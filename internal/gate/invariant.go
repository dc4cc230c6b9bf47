package gate

import (
	"cmp"
	"slices"

	"github.com/podcause/podcause/report"
)

// proof is one thing that suffices to show an invariant. docs/release.md has a row for each.
type proof struct {
	name string
	// source is the code that makes it a proof, below pkg/ of Kubernetes unless it names another project.
	source   string
	versions string
	// vouchedBy is set when it rests on a person's confirmation.
	vouchedBy Confirmation
	// shows reports whether the proof holds. The evidence means nothing unless it does.
	shows func(*nodeState) (evidence string, holds bool)
}

// supported is every version of Kubernetes that podcause supports.
const supported = "1.30 and later"

// objectionf is evidence against an invariant. It is a list of one, so that the objections of all sources can be joined.
func objectionf(needs, format string, args ...any) []report.Check {
	return []report.Check{blocked(report.CheckFailed, needs, format, args...)}
}

// invariant is a statement about what is left of the pod on its node.
type invariant struct {
	proofs     []proof
	objections func(*nodeState) []report.Check
	// unproven says what is lacking when no proof holds on a live node.
	unproven func(*nodeState) string
}

// evaluate fails an invariant that any source contradicts, whatever would prove it. It
// passes one only on a proof, and only once every source that could object has been read.
func (s *nodeState) evaluate(c invariant) report.Check {
	if against := slices.Concat(s.againstFencing(), c.objections(s)); len(against) > 0 {
		return allOf(against...)
	}
	if !s.alive && !s.captured && !s.confirmed(NodeFenced) {
		return s.awaitingFence()
	}
	if gap, ok := s.unreadSource(); ok {
		return gap
	}
	for _, p := range c.proofs {
		if shown, holds := p.shows(s); holds {
			return report.Check{Result: report.CheckPassed, Evidence: []string{shown}, VouchedBy: string(p.vouchedBy)}
		}
	}
	if s.captured {
		return blocked(report.CheckUnknown, removeBlocker, "%s", c.unproven(s))
	}
	return blocked(report.CheckUnknown, inspectNode, "%s", c.unproven(s))
}

// allOf passes when each of the checks does. Otherwise it gives those with the worst result.
func allOf(checks ...report.Check) report.Check {
	joined := report.Check{Result: report.CheckPassed}
	for _, worse := range []report.CheckResult{report.CheckUnknown, report.CheckFailed} {
		if i := slices.IndexFunc(checks, func(c report.Check) bool { return c.Result == worse }); i >= 0 {
			joined = report.Check{Result: worse, Needs: checks[i].Needs}
		}
	}
	for _, c := range checks {
		if c.Result != joined.Result {
			continue
		}
		joined.VouchedBy = cmp.Or(c.VouchedBy, joined.VouchedBy)
		for _, text := range c.Evidence {
			if !slices.Contains(joined.Evidence, text) {
				joined.Evidence = append(joined.Evidence, text)
			}
		}
	}
	return joined
}
