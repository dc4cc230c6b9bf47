package watch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/podcause/podcause/internal/atomicfile"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/source/saved"
	"github.com/podcause/podcause/report"
)

// Archive is a folder of snapshots, of a bounded size. It touches no file that it did not name.
type Archive struct {
	dir   string
	limit int64
}

// Names sort by age.
var archived = regexp.MustCompile(`^podcause-\d{8}T\d{6}Z-[a-z0-9-]+-[0-9a-f]{8}\.json\.gz$`)

// OpenArchive makes the folder if need be, and checks that it can be written.
func OpenArchive(dir string, limit int64) (*Archive, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := atomicfile.Probe(dir); err != nil {
		return nil, err
	}
	return &Archive{dir: dir, limit: limit}, nil
}

// keep stores the evidence for a change, and returns the file's path.
func (a *Archive) keep(change report.Change, snapshot *evidence.Snapshot) (string, error) {
	in := change.Incident
	path := filepath.Join(a.dir, fmt.Sprintf("podcause-%s-%s-%s.json.gz", change.Time.Format("20060102T150405Z"), in.Cause, in.ID))
	var data bytes.Buffer
	err := snapshot.SaveGzip(&data)
	if err == nil {
		err = a.makeRoom(int64(data.Len()))
	}
	if err == nil {
		err = atomicfile.Replace(path, atomicfile.Bytes(data.Bytes()))
	}
	if err != nil {
		return "", fmt.Errorf("cannot save the snapshot of incident %s: %w", in.ID, err)
	}
	return path, nil
}

// makeRoom removes the oldest snapshots until one more fits.
func (a *Archive) makeRoom(size int64) error {
	if size > a.limit {
		return fmt.Errorf("the snapshot has %d bytes, which is more than --save-limit", size)
	}
	entries, err := os.ReadDir(a.dir)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(entries) {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || !archived.MatchString(entry.Name()) {
			continue
		}
		if size += info.Size(); size > a.limit {
			if err := os.Remove(filepath.Join(a.dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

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
