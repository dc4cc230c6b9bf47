package reports

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/report"
	"github.com/podcause/podcause/test/expect"
)

var (
	decoyLine   = regexp.MustCompile(`(?m)^# decoy: (.+)$`)
	warningLine = regexp.MustCompile(`(?m)^# warns: (\S+) (.+)$`)
)

func TestReports(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			c := newCluster(t, archive.Files)
			result, err := investigate.Run(t.Context(), investigate.Request{Source: c, Scope: c.scope()})
			if err != nil {
				t.Fatal(err)
			}
			for _, problem := range wantsOf(t, string(archive.Comment)).Check(result.Report) {
				t.Error(problem)
			}
			for _, m := range decoyLine.FindAllStringSubmatch(string(archive.Comment), -1) {
				checkDecoy(t, c, result.Report, m[1])
			}
			for _, m := range warningLine.FindAllStringSubmatch(string(archive.Comment), -1) {
				checkWarning(t, result.Report, m[1], m[2])
			}
			if t.Failed() {
				got, _ := json.Marshal(result.Report.Incidents)
				t.Logf("%s", got)
			}
		})
	}
}

func wantsOf(t *testing.T, comment string) expect.Fault {
	t.Helper()
	fault, err := expect.Parse(namespace, comment)
	if err != nil {
		t.Fatal(err)
	}
	return fault
}

func checkDecoy(t *testing.T, c *cluster, r *report.Report, decoy string) {
	t.Helper()
	logged := false
	for _, log := range c.logs {
		logged = logged || slices.ContainsFunc(log.Lines, func(l evidence.LogLine) bool { return strings.Contains(l.Text, decoy) })
	}
	if !logged {
		t.Errorf("no log holds the decoy %q", decoy)
	}
	for incident, affected := range expect.Entries(r) {
		said := []string{incident.Summary, affected.Summary}
		for _, e := range incident.Evidence {
			said = append(said, e.Text)
		}
		if log := incident.Log; log != nil && log.Decisive >= 0 {
			said = append(said, log.Lines[log.Decisive])
		}
		if strings.Contains(strings.Join(said, "\n"), decoy) {
			t.Errorf("%s rests on the decoy %q", incident.Cause, decoy)
		}
	}
}

func checkWarning(t *testing.T, r *report.Report, pod, words string) {
	t.Helper()
	warns := func(s report.Step) bool { return s.Command != "" && strings.Contains(s.Warning, words) }
	for incident, affected := range expect.Entries(r) {
		if affected.Name == pod && slices.ContainsFunc(incident.Fix, warns) {
			return
		}
	}
	t.Errorf("%s: no command warns of %q", pod, words)
}
