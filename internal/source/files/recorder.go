package files

import (
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/finds"
)

// recorder is a finds.Sink that holds back what a reading found, until that reading is known to be right.
type recorder []func(finds.Sink)

// maxRecorded finds are held. A reading that has more is made again.
const maxRecorded = 10_000

func (r *recorder) add(call func(finds.Sink)) {
	if len(*r) <= maxRecorded {
		*r = append(*r, call)
	}
}

// replay gives the sink all that was found, or else nothing and reports false.
func (r *recorder) replay(sink finds.Sink) bool {
	calls := *r
	if *r = nil; len(calls) > maxRecorded {
		return false
	}
	for _, call := range calls {
		call(sink)
	}
	return true
}

func (r *recorder) Object(t evidence.Type, object evidence.Object, form evidence.Form) {
	r.add(func(s finds.Sink) { s.Object(t, object, form) })
}

func (r *recorder) Whole(t evidence.Type, namespace string) {
	r.add(func(s finds.Sink) { s.Whole(t, namespace) })
}

func (r *recorder) Log(of finds.LogOf, lines []evidence.LogLine) {
	r.add(func(s finds.Sink) { s.Log(of, lines) })
}

func (r *recorder) KubeletLog(node string, lines []string) {
	r.add(func(s finds.Sink) { s.KubeletLog(node, lines) })
}

func (r *recorder) Capture(text string) { r.add(func(s finds.Sink) { s.Capture(text) }) }

func (r *recorder) Time(at time.Time, how string) { r.add(func(s finds.Sink) { s.Time(at, how) }) }

func (r *recorder) Limit(limit evidence.Limit) { r.add(func(s finds.Sink) { s.Limit(limit) }) }

func (r *recorder) Doubt(doubt finds.Doubt) { r.add(func(s finds.Sink) { s.Doubt(doubt) }) }

func (r *recorder) Cluster(name string) { r.add(func(s finds.Sink) { s.Cluster(name) }) }
