package watch

import (
	"context"
	"math"
	"slices"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
)

// cutter takes one incident's evidence out of a look that found several.
type cutter struct {
	*look
	source *saved.Source
}

// cut replays the look over the incident's own objects. If that does not give the incident, the whole will do.
func (c *cutter) cut(ctx context.Context, in *report.Incident) *evidence.Snapshot {
	whole := c.result.Snapshot
	if c.source == nil {
		c.source = saved.New(whole)
	}
	objects := map[report.Ref]evidence.Object{}
	for _, a := range in.Affected {
		if via, found := c.via[a.Ref]; found {
			objects[via] = c.objects[via]
		}
	}
	part, err := investigate.Run(ctx, investigate.Request{
		Source: narrowed{Source: c.source, objects: objects}, Scope: whole.Scope, Baseline: true, Rounds: math.MaxInt,
	})
	same := func(other report.Incident) bool { return other.ID == in.ID && other.Confidence == in.Confidence }
	if err != nil || !slices.ContainsFunc(part.Report.Incidents, same) {
		return whole
	}
	return part.Snapshot
}
