package reports

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

var (
	decoyLine   = regexp.MustCompile(`(?m)^# decoy: (.+)$`)
	targetLine  = regexp.MustCompile(`(?m)^# target: (\w+)/(\S+)$`)
	statusLine  = regexp.MustCompile(`(?m)^# status: (\S+)$`)
	warningLine = regexp.MustCompile(`(?m)^# warns: (\S+) (.+)$`)
)

func TestReports(t *testing.T) {
	eachFixture(t, func(t *testing.T, c *cluster, comment string) {
		result, wants := c.diagnose(t, comment), wantsOf(t, comment)
		trials, err := expect.Trials(t.Context(), result.Snapshot, c)
		if err != nil {
			t.Fatal(err)
		}
		for _, problem := range append(wants.Check(result.Report), wants.CheckSilent(trials, c.refs())...) {
			t.Error(problem)
		}
		checkStatus(t, comment, result.Report)
		for _, m := range decoyLine.FindAllStringSubmatch(comment, -1) {
			checkDecoy(t, c, result.Report, m[1])
		}
		for _, m := range warningLine.FindAllStringSubmatch(comment, -1) {
			checkWarning(t, result.Report, m[1], m[2])
		}
		if t.Failed() {
			got, _ := json.Marshal(result.Report.Incidents)
			t.Logf("%s", got)
		}
	})
}

// diagnose scans the cluster, or asks about the target that the comment names.
func (c *cluster) diagnose(t *testing.T, comment string) investigate.Result {
	t.Helper()
	scope := c.scope()
	for _, m := range targetLine.FindAllStringSubmatch(comment, -1) {
		scope.AllNamespaces = false
		for _, ref := range c.refs() {
			if strings.EqualFold(ref.Kind, m[1]) && ref.Name == m[2] {
				scope.Targets = append(scope.Targets, evidence.Target{Type: c.typeOf(ref), Name: ref.Name})
			}
		}
		if len(scope.Targets) == 0 {
			t.Fatalf("there is no %s", m[0])
		}
	}
	result, err := investigate.Run(t.Context(), investigate.Request{Source: c, Scope: scope})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func checkStatus(t *testing.T, comment string, r *report.Report) {
	t.Helper()
	if m := statusLine.FindStringSubmatch(comment); m != nil && r.Status() != report.Status(m[1]) {
		t.Errorf("want the status %s, got %s; not ready: %v; gaps: %v", m[1], r.Status(), r.NotReady, r.Gaps)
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
