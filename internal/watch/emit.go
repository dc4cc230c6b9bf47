package watch

import (
	"context"

	"github.com/podcause/podcause/report"
)

// batch is what one diagnosis, one watch event or one tick has to report.
type batch struct {
	changes   []report.Change
	diagnosis *diagnosis
	notices   []string
}

// emit saves the snapshot before it delivers the change, so that a reader finds the file that a change names.
func (w *Watcher) emit(ctx context.Context, batches <-chan batch) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case b := <-batches:
			for _, change := range b.changes {
				if w.Archive != nil && change.Event != report.Cleared {
					var err error
					if change.Snapshot, err = w.Archive.keep(change, b.diagnosis.extract(ctx, &change.Incident)); err != nil {
						w.OnNotice(err.Error())
					}
				}
				if err := w.OnChange(change); err != nil {
					return err
				}
			}
			for _, notice := range b.notices {
				w.OnNotice(notice)
			}
		}
	}
}
