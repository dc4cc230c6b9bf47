package files

import (
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/finds"
)

// recorder is a finds.Sink that holds back what a reading found, until that reading is known to be right.
type recorder []func(finds.Sink)

func (r *recorder) add(call func(finds.Sink)) { *r = append(*r, call) }

func (r *recorder) replay(sink finds.Sink) {
	for _, call := range *r {
		call(sink)
	}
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
