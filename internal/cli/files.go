package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/files"
)

func (a *app) openFiles(ctx context.Context, req request) (origin, error) {
	if slices.Contains(req.files, files.Stdin) && a.inputIsKeyboard() {
		return origin{}, errors.New("standard input: nothing is piped in")
	}
	// The reading has the time to itself, so that what it got can still be examined.
	reading := ctx
	if req.timeout > 0 {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, req.timeout)
		defer cancel()
	}
	read, err := investigate.Await(ctx, func() (files.Result, error) {
		return files.Read(reading, files.Options{Paths: req.files, Stdin: a.in, Now: req.now, Namespace: req.namespace})
	})
	switch {
	case err != nil:
		return origin{}, err
	case read.Source == nil:
		return replay(read.Snapshot, "the snapshot"), nil
	}
	scope := func(typed evidence.Scope) (evidence.Scope, error) {
		scope, err := replayScope(typed, read.Source.Everything(), read.Source)
		if err != nil {
			return scope, err
		}
		if len(scope.Targets) > 0 {
			scope.Namespace = cmp.Or(scope.Namespace, metav1.NamespaceDefault)
		}
		return read.Source.Aim(scope)
	}
	return origin{source: read.Source, where: "the input", rounds: math.MaxInt, scope: scope}, nil
}

// withoutPath drops the system call and the path, which the message has already.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
