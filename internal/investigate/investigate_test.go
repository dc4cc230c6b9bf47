package investigate

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/report"
)

// slowSource takes a second over each fetch, and finds every object absent.
type slowSource struct {
	fetches int
	// trouble, if set, may fail a fetch.
	trouble func(fetch int) error
}

func (s *slowSource) Now() time.Time { return time.Unix(1e9, 0).UTC() }

func (s *slowSource) Fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	s.fetches++
	if s.trouble != nil {
		if err := s.trouble(s.fetches); err != nil {
			return nil, err
		}
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(time.Second):
	}
	answers := map[evidence.Query]evidence.Answer{}
	for _, q := range queries {
		answers[q] = evidence.Answer{State: evidence.Absent}
	}
	return answers, nil
}

// chain reads five nodes, each only after the one before, and asks a fallback
// question about any that it cannot read.
func chain(s *evidence.Snapshot) diagnose.Outcome {
	r, out := evidence.NewReader(s), &report.Report{}
	for i := range 5 {
		node := evidence.Nodes.Get(r, "", strconv.Itoa(i))
		if node.Failed() {
			out.Gaps = []report.Gap{{What: strconv.Itoa(i), Why: evidence.Leases.All(r, "").Why}}
		}
		if node.Unknown() {
			break
		}
	}
	return diagnose.Outcome{Report: out, Missing: r.Missing()}
}

func claims(s *evidence.Snapshot) []evidence.Query {
	r := evidence.NewReader(s)
	evidence.PVCs.All(r, "")
	return r.Missing()
}

func TestRunReportsWhatIsKnown(t *testing.T) {
	onThird := func(do func() error) func(int) error {
		return func(fetch int) error {
			if fetch == 3 {
				return do()
			}
			return nil
		}
	}
	var interrupt context.CancelFunc
	for name, c := range map[string]struct {
		rounds  int
		timeout time.Duration
		trouble func(int) error
		why     string
	}{
		"enough of everything": {timeout: time.Minute},
		"out of rounds":        {timeout: time.Minute, rounds: 2, why: evidence.OutOfRounds},
		"out of time":          {timeout: 2500 * time.Millisecond, why: evidence.TimedOut},
		"source lost":          {timeout: time.Minute, trouble: onThird(func() error { return errors.New("gone") }), why: "gone"},
		"interrupted":          {timeout: time.Minute, trouble: onThird(func() error { interrupt(); return nil }), why: evidence.Interrupted},
		"source hangs":         {timeout: time.Minute, trouble: onThird(func() error { time.Sleep(time.Hour); return nil }), why: evidence.TimedOut},
	} {
		synctest.Test(t, func(t *testing.T) {
			var ctx context.Context
			ctx, interrupt = context.WithTimeout(t.Context(), c.timeout)
			defer interrupt()
			// An abandoned fetch must end before the test does.
			defer time.Sleep(2 * time.Hour)
			start := time.Now()
			got, err := run(ctx, Request{Source: &slowSource{trouble: c.trouble}, Rounds: c.rounds}, chain, claims)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			want := &report.Report{}
			if c.why != "" {
				want.Gaps = []report.Gap{{What: "2", Why: c.why}}
			}
			if diff := cmp.Diff(want, got.Report); diff != "" || got.Interrupted != (c.why == evidence.Interrupted) {
				t.Errorf("%s: interrupted %v, %s", name, got.Interrupted, diff)
			}
			if again := chain(got.Snapshot); len(again.Missing) > 0 || !cmp.Equal(again.Report, got.Report) {
				t.Errorf("%s: the snapshot gives another report: %+v", name, again)
			}
			if took := time.Since(start); took > c.timeout+returnGrace {
				t.Errorf("%s: took %s", name, took)
			}
		})
	}
}

func TestRunFailsWhenNothingIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := errors.New("refused")
		if _, err := run(t.Context(), Request{Source: &slowSource{trouble: func(int) error { return refused }}}, chain, claims); !errors.Is(err, refused) {
			t.Errorf("got %v, want the source's error", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := run(ctx, Request{Source: &slowSource{}}, chain, claims); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want DeadlineExceeded", err)
		}
	})
}

func TestBaselineIsFetchedOnlyOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for baseline, want := range map[bool]int{false: 5, true: 6} {
			rounds := 0
			got, err := run(t.Context(), Request{Source: &slowSource{}, Baseline: baseline, Progress: func([]evidence.Query) { rounds++ }}, chain, claims)
			if err != nil || rounds != want || len(got.Snapshot.Queries()) != want {
				t.Errorf("baseline %v: %d rounds, %v; want %d", baseline, rounds, err, want)
			}
		}
	})
}
