package watch

import (
	"context"

	"github.com/podcause/podcause/report"
)

// batch is what one look, one piece of news or one tick gave to tell.
type batch struct {
	changes []report.Change
	look    *look
	notices []string
}

// announce saves before it tells, so that a reader finds the file that a change names.
func (w *Watcher) announce(ctx context.Context, batches <-chan batch) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case b := <-batches:
			cutter := cutter{look: b.look}
			for _, change := range b.changes {
				if w.Archive != nil && change.Event != report.Cleared {
					var err error
					if change.Snapshot, err = w.Archive.keep(change, cutter.cut(ctx, &change.Incident)); err != nil {
						w.Notice(err.Error())
					}
				}
				if err := w.Tell(change); err != nil {
					return err
				}
			}
			for _, notice := range b.notices {
				w.Notice(notice)
			}
		}
	}
}
