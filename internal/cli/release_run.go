package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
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
	flags   releaseFlags
	request gate.Request
	// spent is the part of --timeout that earlier attempts have used.
	spent time.Duration
}

func (r *releaseRun) release(ctx context.Context) error {
	applyAtOnce := r.flags.yes && !r.flags.dryRun
	review, err := r.attempt(ctx, nil, applyAtOnce)
	// A script removes the finalizer straight after the force delete.
	if err == nil && review.DueIn() > 0 && (r.flags.timeout == 0 || r.spent+review.DueIn() < r.flags.timeout) {
		select {
		case <-time.After(review.DueIn()):
			r.spent += review.DueIn()
			review, err = r.attempt(ctx, review, applyAtOnce)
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
		review.Refuse("every check passed, but there is no terminal to confirm on; pass --yes")
	}
	review.Result.DryRun = r.flags.dryRun
	r.exit = map[report.Outcome]exitCode{report.Refused: exitRefused, report.TimedOut: exitIncidents}[review.Result.Outcome]
	if ctx.Err() != nil && review.Result.Outcome == report.Written {
		r.exit = exitInterrupted
	}
	return r.printRelease(review.Result, prompted)
}

func (r *releaseRun) askAndApply(ctx context.Context, shown *remedy.Review) (*remedy.Review, error) {
	if err := render.ReleasePlan(r.err, shown.Result, screenOf(r.err).renderOptions()); err != nil {
		return nil, err
	}
	fmt.Fprintf(r.err, "To continue, type the pod's name (%s): ", render.Plain(r.request.Name))
	typed, err := investigate.Await(ctx, func() (string, error) { return bufio.NewReader(r.in).ReadString('\n') })
	if err != nil {
		fmt.Fprintln(r.err)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && strings.TrimSpace(typed) == r.request.Name:
		return r.attempt(ctx, shown, true)
	}
	shown.Refuse("the pod's name was not typed")
	return shown, nil
}

// attempt runs the checks, and with apply goes on to the write if they pass. Each
// attempt has its own source, so that no answer and no clock is carried over a prompt.
func (r *releaseRun) attempt(ctx context.Context, earlier *remedy.Review, apply bool) (*remedy.Review, error) {
	in, err := r.kube.connect(r.flags.deepFlags)
	if err != nil {
		return nil, err
	}
	defer r.closeNodes(in)
	if r.flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = login.WithTimeout(ctx, r.flags.timeout-r.spent)
		defer cancel()
	}
	ctx, progress := startProgress(ctx, r.err, screenOf(r.err), time.Second)
	defer progress.erase()
	if err := in.Cluster.Connect(ctx); err != nil {
		return nil, r.explainTimeout(ctx, in, cmp.Or(ctx.Err(), err))
	}
	// From here on a login counts too: the limit also keeps a write from relying on old checks.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
		defer func() { r.spent = r.flags.timeout - time.Until(deadline) }()
	}

	review, err := r.check(ctx, in, earlier, progress)
	if err == nil && apply && review.Allowed() {
		progress.doing.Store(new("releasing " + render.Plain(r.request.Name)))
		err = review.Apply(ctx, in.Cluster, remedy.Options{BackupDir: r.flags.backupDir, Who: r.kube.who(), Wait: r.flags.wait})
	}
	return review, r.explainTimeout(ctx, in, err)
}

func (r *releaseRun) explainTimeout(ctx context.Context, in *investigate.Input, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		return login.Explain(ctx, fmt.Errorf("the checks against %s did not finish within %s\nNothing was changed; check the connection, or raise --timeout", in.Name, r.flags.timeout))
	}
	return err
}

func (r *releaseRun) check(ctx context.Context, in *investigate.Input, earlier *remedy.Review, progress *progressLine) (*remedy.Review, error) {
	// attempt has set the timeout.
	o := investigate.Options{
		Targets: []string{r.request.Name}, NoCache: true, Baseline: true, Progress: progress.update,
		Also: func(s *evidence.Snapshot) []evidence.Query { return remedy.Missing(s, r.request) },
	}
	scope, err := in.Scope(ctx, o)
	if err != nil {
		return nil, err
	}
	r.request.Namespace = scope.Namespace
	found, err := in.Diagnose(ctx, o)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	case err == nil:
		return remedy.NewReview(found.Snapshot, found.Report, r.request, earlier), nil
	case earlier != nil && r.podIsGone(ctx, in):
		earlier.Refuse(remedy.Gone)
		return earlier, nil
	}
	return nil, err
}

func (r *releaseRun) podIsGone(ctx context.Context, in *investigate.Input) bool {
	q := evidence.Query{Verb: evidence.Get, Type: evidence.Pods.Type, Namespace: r.request.Namespace, Name: r.request.Name}
	answers, _ := in.Cluster.Fetch(ctx, []evidence.Query{q})
	return answers[q].State == evidence.Absent
}

func (r *releaseRun) printRelease(result *report.Release, prompted bool) error {
	// The checks are shown a second time only if they went elsewhere, or now differ.
	differ := slices.ContainsFunc(result.Checks, func(c report.Check) bool { return c.Result != report.CheckPassed })
	return printAs(r.app, r.flags.format, result, func(w io.Writer, result *report.Release, o render.Options) error {
		if prompted && screenOf(r.out).live && !differ {
			return render.ReleaseOutcome(w, result, o)
		}
		return cmp.Or(render.ReleasePlan(w, result, o), render.ReleaseOutcome(w, result, o))
	})
}
