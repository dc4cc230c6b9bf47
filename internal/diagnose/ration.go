package diagnose

import "fmt"

// allow rations a detail that is worth a few requests and not a thousand: it
// says yes for the first few distinct keys of each kind.
func (r *run) allow(kind, key string, limit int) bool {
	given := r.allowances[kind]
	if given == nil {
		given = map[string]bool{}
		r.allowances[kind] = given
	}
	if len(given) < limit {
		given[key] = true
	}
	return given[key]
}

// ration is a cap on evidence that a cause may rest on, so that reaching it is a gap.
type ration struct {
	most int
	// what and why are the gap's. why has a verb for most.
	what, why string
}

// draw is allow, and notes the gap when the answer is no.
func (r *run) draw(from ration, key string) bool {
	allowed := r.allow(from.what, key, from.most)
	if !allowed {
		r.noteGap(from.what, fmt.Sprintf(from.why, from.most))
	}
	return allowed
}
