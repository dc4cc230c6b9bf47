package rule

import (
	"fmt"

	"github.com/podcause/podcause/report"
)

// Budget caps how many objects one diagnosis reads some evidence for.
type Budget struct {
	Limit int
	// What names the evidence, and identifies the budget.
	What string
	// Why is the reason of the gap that is noted past the limit, with %d for the limit.
	// It is empty for a detail that no cause rests on, which needs no gap.
	Why string
}

// Spend reports whether a budget allows the evidence for a key. It allows the first keys that ask.
func (p *Pass) Spend(b Budget, key string) bool {
	allowed := p.shared.spent[b.What]
	if allowed == nil {
		allowed = map[string]bool{}
		p.shared.spent[b.What] = allowed
	}
	if len(allowed) < b.Limit {
		allowed[key] = true
	}
	if !allowed[key] && b.Why != "" {
		p.NoteGap(report.Gap{What: b.What, Why: fmt.Sprintf(b.Why, b.Limit)})
	}
	return allowed[key]
}
