package watch

import (
	"context"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
)

// extract takes one incident's evidence out of a diagnosis, by a replay over the incident's own objects.
// If that does not reproduce the incident, it returns the whole snapshot.
func (d *diagnosis) extract(ctx context.Context, in *report.Incident) *evidence.Snapshot {
	whole := d.result.Snapshot
	if d.replay == nil {
		d.replay = saved.New(whole)
	}
	objects := map[report.Ref]evidence.Object{}
	for _, a := range in.Affected {
		if via, found := d.via[a.Ref]; found {
			objects[via] = d.objects[via]
		}
	}
	part, err := investigate.Run(ctx, investigate.Request{
		Source: narrowedSource{Source: d.replay, objects: objects}, Scope: whole.Scope, Baseline: true, Rounds: investigate.NoRoundLimit,
	})
	same := func(other report.Incident) bool { return other.ID == in.ID && other.Confidence == in.Confidence }
	if err != nil || !slices.ContainsFunc(part.Report.Incidents, same) {
		return whole
	}
	return part.Snapshot
}
