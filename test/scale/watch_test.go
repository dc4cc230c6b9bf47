//go:build e2e

package scale

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/scale/testcluster"
	"github.com/podcause/podcause/test/watching"
)

// watchCluster is a cluster for tests that change it.
type watchCluster struct {
	*testcluster.Cluster
	node string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func longContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func (s watchCluster) watch(t *testing.T, args ...string) *watching.Process {
	t.Helper()
	cmd := testcluster.Command(context.Background(), t.TempDir(), s.Kubeconfig(), binary, append([]string{"watch", "-o", "json"}, args...)...)
	w, err := watching.Start(longContext(t), cmd)
	must(t, err)
	t.Cleanup(func() {
		if exit, err := w.Stop(); exit != 130 || err != nil {
			t.Errorf("the watch ended with %d: %v", exit, err)
		}
	})
	return w
}

func (s watchCluster) pod(t *testing.T, namespace, name string) testcluster.Pod {
	t.Helper()
	pod, err := s.AddPod(t.Context(), namespace, name, s.node)
	must(t, err)
	return pod
}

func await(t *testing.T, w *watching.Process, event report.Event, name string) report.Change {
	t.Helper()
	change, err := w.Await(longContext(t), event, name)
	must(t, err)
	return change
}

func wantEvents(t *testing.T, w *watching.Process, name string, want ...string) {
	t.Helper()
	if got := w.Timeline(name); !slices.Equal(got, want) {
		t.Errorf("the events about %q are %q, want %q", name, got, want)
	}
}

func get(t *testing.T, w *watching.Process, path string, wantCode int) string {
	t.Helper()
	code, body, err := w.Get(t.Context(), path)
	if err != nil || code != wantCode {
		t.Fatalf("GET %s: %d, %v; want %d\n%s", path, code, err, wantCode, body)
	}
	return body
}

func currentReport(t *testing.T, w *watching.Process) *report.Report {
	t.Helper()
	r, err := w.Report(t.Context())
	must(t, err)
	return r
}

func awaitPage(t *testing.T, w *watching.Process, path string, wantCode int) {
	t.Helper()
	for ctx := longContext(t); ; time.Sleep(50 * time.Millisecond) {
		code, _, err := w.Get(ctx, path)
		if must(t, err); code == wantCode {
			return
		}
	}
}

func TestWatch(t *testing.T) {
	own, err := testcluster.Start(t.Context(), t.TempDir(), 200, testcluster.Normal)
	must(t, err)
	defer func() { must(t, own.Stop()) }()
	s := watchCluster{Cluster: own}
	s.node, err = own.LiveNode(t.Context())
	must(t, err)

	t.Run("existing incidents are served and saved", s.testExistingIncidents)
	t.Run("together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){"loop": s.testLoop, "deadline": s.testDeadline} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("refused", s.testRefused)
	t.Run("restart", s.testRestart)
}

func (s watchCluster) testExistingIncidents(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "kept")
	w := s.watch(t, "-A", "--listen=127.0.0.1:0", "--save-dir", dir)
	awaitPage(t, w, "/readyz", http.StatusOK)
	r := currentReport(t, w)
	if tally := s.Check(r); tally.Right != len(s.Broken) || len(tally.Wrong) > 0 || r.Scanned.Pods != 200 {
		t.Errorf("of %d broken pods in %d: %+v", len(s.Broken), r.Scanned.Pods, tally)
	}
	metrics, page := get(t, w, "/metrics", http.StatusOK), get(t, w, "/", http.StatusOK)
	for _, in := range r.Incidents {
		lead := in.Affected[0]
		series := fmt.Sprintf(`podcause_incidents{cause=%q,namespace=%q,severity=%q} `, in.Cause, lead.Namespace, in.Severity)
		if !strings.Contains(metrics, series) || strings.Contains(metrics, lead.Name) || !strings.Contains(page, lead.Name) {
			t.Errorf("want %s, and %s on the page alone:\n%s", series, lead.Name, metrics)
		}
		// The file replays with no cluster, to this incident and no other.
		saved := await(t, w, report.Opened, lead.Name).Snapshot
		out, _ := testcluster.Command(t.Context(), dir, os.DevNull, binary, "-f", saved, "-o", "json").Output()
		var replayed report.Report
		if err := json.Unmarshal(out, &replayed); err != nil || len(replayed.Incidents) != 1 || replayed.Incidents[0].ID != in.ID {
			t.Errorf("%s does not replay to %s: %v\n%s", saved, in.ID, err, out)
		}
	}
	if !listens(t, w) {
		t.Error("no listening socket is seen, even with --listen")
	}
}

func listens(t *testing.T, w *watching.Process) bool {
	t.Helper()
	sockets, err := exec.CommandContext(t.Context(), "ss", "--listening", "--processes", "--tcp", "--udp", "--unix", "--numeric").Output()
	must(t, err)
	return strings.Contains(string(sockets), fmt.Sprintf("pid=%d,", w.PID()))
}

func (s watchCluster) testLoop(t *testing.T) {
	ctx := t.Context()
	w, pod := s.watch(t, "-n", "team-090"), s.pod(t, "team-090", "looper")
	must(t, pod.BackOff(ctx, 2, testcluster.OutOfMemory))
	opened := await(t, w, report.Opened, pod.Name)
	for restarts := 3; restarts < 6; restarts++ {
		must(t, pod.Restart(ctx, restarts, testcluster.OutOfMemory))
		must(t, pod.BackOff(ctx, restarts, testcluster.OutOfMemory))
	}
	must(t, pod.Restart(ctx, 6, testcluster.NoCommand))
	if changed := await(t, w, report.Changed, pod.Name); changed.Previous.ID != opened.Incident.ID {
		t.Errorf("it changed from %+v, and had opened as %s", changed.Previous, opened.Incident.ID)
	}
	must(t, pod.Kubectl(ctx, "delete", "--force"))
	await(t, w, report.Cleared, pod.Name)
	wantEvents(t, w, "", "opened oom-killed", "changed command-not-found", "cleared command-not-found")
	if listens(t, w) {
		t.Error("it listens without --listen")
	}
}

// Nothing happens in the API when a deadline passes.
func (s watchCluster) testDeadline(t *testing.T) {
	w, pod := s.watch(t, "-n", "team-091"), s.pod(t, "team-091", "late")
	must(t, pod.Kubectl(t.Context(), "delete", "--grace-period=3", "--wait=false"))
	opened := await(t, w, report.Opened, pod.Name)
	if deadline := opened.Incident.Affected[0].Deletion.Deadline; !opened.Time.After(deadline) {
		t.Errorf("opened at %s, and the deadline was %s", opened.Time, deadline)
	}
	wantEvents(t, w, "", "opened kill-failing")
}

func (s watchCluster) testRefused(t *testing.T) {
	for want, args := range map[string][]string{
		"pods":        {"-A", "--context=admin", "--as=nobody"},
		"credentials": {"-A", "--token=stale"},
		"taem-001":    {"-n", "taem-001"},
	} {
		cmd := testcluster.Command(longContext(t), t.TempDir(), s.Kubeconfig(), binary, append([]string{"watch"}, args...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("watch %s: %s, want exit 2 and %q:\n%s", args, cmd.ProcessState, want, out)
		}
	}
}

func (s watchCluster) testRestart(t *testing.T) {
	ctx := t.Context()
	stays, goes, comes := s.pod(t, "team-092", "stays"), s.pod(t, "team-092", "goes"), s.pod(t, "team-092", "comes")
	must(t, stays.BackOff(ctx, 2, testcluster.OutOfMemory))
	must(t, goes.BackOff(ctx, 2, testcluster.OutOfMemory))
	w := s.watch(t, "-n", "team-092", "--listen=127.0.0.1:0")
	await(t, w, report.Opened, goes.Name)

	must(t, s.StopAPI(ctx))
	awaitPage(t, w, "/readyz", http.StatusServiceUnavailable)
	get(t, w, "/healthz", http.StatusOK)
	if r := currentReport(t, w); r.Complete || len(r.Gaps) == 0 || len(r.Incidents) != 2 {
		t.Errorf("an outage must leave the incidents open and the report incomplete: %+v", r)
	}
	must(t, s.StartAPI(ctx))
	must(t, goes.Kubectl(ctx, "delete", "--force"))
	must(t, comes.BackOff(ctx, 2, testcluster.NoCommand))

	await(t, w, report.Cleared, goes.Name)
	await(t, w, report.Opened, comes.Name)
	awaitPage(t, w, "/readyz", http.StatusOK)
	wantEvents(t, w, stays.Name, "opened oom-killed")
}
