package rule

import (
	"reflect"
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

func TestPassStaysSmall(t *testing.T) {
	if n := reflect.TypeFor[*Pass]().NumMethod(); n > 30 {
		t.Errorf("Pass has %d methods, over the limit of 30; write a helper as a function of a Pass", n)
	}
}

func TestSharedWorkIsDoneOnce(t *testing.T) {
	runs := 0
	name := Once(func(p *Pass) string { runs++; return p.Ref.Name })
	upper := OncePerKey(func(_ *Pass, key string) string { runs++; return strings.ToUpper(key) })
	root := NewPass(evidence.NewSnapshot(evidence.Scope{}))
	a, b := root.For(&Subject{Ref: report.Ref{Name: "a"}}), root.For(&Subject{Ref: report.Ref{Name: "b"}})
	if got := name(a) + name(b) + name(a); got != "aba" || runs != 2 {
		t.Errorf("two subjects gave %q in %d runs", got, runs)
	}
	if got := upper(a, "x") + upper(b, "x") + upper(b, "y"); got != "XXY" || runs != 4 {
		t.Errorf("two keys gave %q in %d runs", got, runs-2)
	}
}
