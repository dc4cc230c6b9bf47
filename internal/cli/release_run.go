package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/login"
	"github.com/podcause/podcause/internal/remedy"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
)

// releaseRun is one release, from its first check to its result.
type releaseRun struct {
	*app
	flags releaseFlags
	asked gate.Request
	// spent is the part of --timeout that earlier attempts have used.
	spent time.Duration
}

func (r *releaseRun) release(ctx context.Context) error {
	unasked := r.flags.yes && !r.flags.dryRun
	review, err := r.attempt(ctx, nil, unasked)
	// A script removes the finalizer straight after the force delete.
	if err == nil && review.DueIn() > 0 && (r.flags.timeout == 0 || r.spent+review.DueIn() < r.flags.timeout) {
		select {
		case <-time.After(review.DueIn()):
			r.spent += review.DueIn()
			review, err = r.attempt(ctx, review, unasked)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	prompted := review.Allowed() && !r.flags.dryRun && r.inputIsKeyboard()
	switch {
	case prompted:
		if review, err = r.askAndApply(ctx, review); err != nil {
			return err
		}
	case review.Allowed() && !r.flags.dryRun:
		review.Result.Refuse("every check passed, but there is no terminal to ask on; pass --yes")
	}
	review.Result.DryRun = r.flags.dryRun
	r.exit = map[report.Outcome]exitCode{report.Refused: exitRefused, report.TimedOut: exitIncidents}[review.Result.Outcome]
	if ctx.Err() != nil && review.Result.Outcome == report.Written {
		r.exit = exitInterrupted
	}
	return r.printRelease(review.Result, prompted)
}

func (r *releaseRun) askAndApply(ctx context.Context, shown *remedy.Review) (*remedy.Review, error) {
	s := screenOf(r.err)
	if err := render.ReleasePlan(r.err, shown.Result, render.Options{Width: s.width, Colour: s.colour()}); err != nil {
		return nil, err
	}
	fmt.Fprintf(r.err, "To go ahead, type the pod's name (%s): ", render.Plain(r.asked.Name))
	typed, err := investigate.Await(ctx, func() (string, error) { return bufio.NewReader(r.in).ReadString('\n') })
	if err != nil {
		fmt.Fprintln(r.err)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && strings.TrimSpace(typed) == r.asked.Name:
		return r.attempt(ctx, shown, true)
	}
	shown.Result.Refuse("the pod's name was not typed")
	return shown, nil
}

// attempt runs the checks, and with apply goes on to the write if they pass. Each
// attempt has its own source, so that no answer and no clock is carried over a prompt.
func (r *releaseRun) attempt(ctx context.Context, earlier *remedy.Review, apply bool) (*remedy.Review, error) {
	from, err := r.connect(r.flags.deepFlags)
	if err != nil {
		return nil, err
	}
	defer r.close(from)
	if r.flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = login.WithTimeout(ctx, r.flags.timeout-r.spent)
		defer cancel()
	}
	ctx, progress := startProgress(ctx, r.err, screenOf(r.err), time.Second)
	defer progress.erase()
	if err := from.live.Connect(ctx); err != nil {
		return nil, r.explainTimeout(ctx, from, cmp.Or(ctx.Err(), err))
	}
	// From here on a login counts too: the limit also keeps a write from resting on old checks.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
		defer func() { r.spent = r.flags.timeout - time.Until(deadline) }()
	}

	review, err := r.check(ctx, from, earlier, progress)
	if err == nil && apply && review.Allowed() {
		progress.doing.Store(new("releasing " + render.Plain(r.asked.Name)))
		err = review.Apply(ctx, from.live, remedy.Options{BackupDir: r.flags.backupDir, Who: r.who(), Wait: r.flags.wait})
	}
	return review, r.explainTimeout(ctx, from, err)
}

func (r *releaseRun) explainTimeout(ctx context.Context, from origin, err error) error {
	if errors.Is(err, investigate.ErrNoAnswer) || ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		return login.Explain(ctx, fmt.Errorf("the checks against %s did not end within %s\nNothing was changed; check the connection, or raise --timeout", from.where, r.flags.timeout))
	}
	return err
}

func (r *releaseRun) check(ctx context.Context, from origin, earlier *remedy.Review, progress *progressLine) (*remedy.Review, error) {
	scope, err := from.scope(evidence.Scope{Targets: []evidence.Target{{Type: evidence.Pods.Type, Name: r.asked.Name}}})
	if err != nil {
		return nil, err
	}
	r.asked.Namespace = scope.Namespace
	found, err := investigate.Run(ctx, investigate.Request{
		Source: from.source, Scope: scope, Baseline: true, Progress: progress.update,
		Also: func(s *evidence.Snapshot) []evidence.Query { return remedy.Missing(s, r.asked) },
	})
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	case err == nil:
		return remedy.NewReview(found.Snapshot, found.Report, r.asked, earlier), nil
	case earlier != nil && r.podIsGone(ctx, from):
		earlier.Result.Refuse(remedy.Gone)
		return earlier, nil
	}
	return nil, err
}

func (r *releaseRun) podIsGone(ctx context.Context, from origin) bool {
	q := evidence.Query{Verb: evidence.Get, Type: evidence.Pods.Type, Namespace: r.asked.Namespace, Name: r.asked.Name}
	answers, _ := from.live.Fetch(ctx, []evidence.Query{q})
	return answers[q].State == evidence.Absent
}

func (r *releaseRun) printRelease(result *report.Release, prompted bool) error {
	// The checks are shown a second time only if they went elsewhere, or now differ.
	onScreen := prompted && screenOf(r.out).live
	for _, c := range result.Checks {
		onScreen = onScreen && c.Result == report.CheckPassed
	}
	return r.print(func(w io.Writer, o render.Options) error {
		switch {
		case r.flags.format == formatJSON:
			return render.JSONValue(w, result)
		case r.flags.format == formatYAML:
			return render.YAMLValue(w, result)
		case onScreen:
			return render.ReleaseOutcome(w, result, o)
		}
		return render.Release(w, result, o)
	})
}
