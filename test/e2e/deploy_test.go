//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/watching"
)

// The alert must be pending for a minute, in which the watch's other tests run.
func testDeployed(t *testing.T) {
	requireFaults(t, "crash", "term")
	loadImage(t)
	s := envIn(t, "podcause")
	s.kubectl("apply", "-k", "../../deploy")
	defer func() {
		after := envIn(t, "podcause")
		after.kubectl("delete", "deployment/podcause", "clusterrolebinding/podcause", "--cascade=foreground")
		must(t, after.err)
	}()
	s.wait("condition=Available", "deployment/podcause")
	prometheus := startPrometheus(t, s.field("service/podcause", ".spec.clusterIP"))
	must(t, s.err)

	t.Run("it agrees with a scan", checkAgreesWithScan)
	t.Run("rollouts", checkRollouts)
	t.Run("an alert fires", func(t *testing.T) {
		s := envIn(t, "podcause")
		const firing = `ALERTS{alertname="PodcauseError",alertstate="firing",cause="oom-killed",namespace="crash"}`
		must(t, poll(s.ctx, func() error {
			_, body, err := watching.Get(s.ctx, prometheus+"/api/v1/query?query="+url.QueryEscape(firing))
			if err == nil && !strings.Contains(body, "PodcauseError") {
				err = fmt.Errorf("no %s: %s", firing, body)
			}
			return err
		}))
	})
	t.Run("crash loops stay open", checkCrashLoopsStayOpen)
	t.Run("it may only read", func(t *testing.T) {
		s := envIn(t, "podcause")
		for _, request := range []string{"delete pods", "patch pods", "create events", "get secrets", "get nodes --subresource=proxy"} {
			answer, _ := s.try("", append([]string{"auth", "can-i", "-A", "--as=system:serviceaccount:podcause:podcause"}, strings.Fields(request)...)...)
			if answer != "no" {
				t.Errorf("may it %s? %q", request, answer)
			}
		}
	})
}

func testSlowAlerts(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

// startPrometheus runs on node1's network, where a Service's address works and its name does not.
func startPrometheus(t *testing.T, service string) (address string) {
	t.Helper()
	const listen = "10.77.0.11:9090"
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../deploy/prometheus")))
	config := filepath.Join(dir, "scrape.yaml")
	must(t, os.WriteFile(config, []byte(strings.Replace(string(readFile(t, config)), "podcause.podcause.svc", service, 1)), 0o600))
	cmd := exec.CommandContext(t.Context(), "ip", "netns", "exec", "lab-node1",
		"prometheus", "--config.file="+config, "--storage.tsdb.path="+dir+"/data", "--web.listen-address="+listen)
	must(t, cmd.Start())
	// It is killed as the test ends.
	t.Cleanup(func() { _ = cmd.Wait() })
	return "http://" + listen
}

func deployedReport(ctx context.Context) (*report.Report, error) {
	text, err := lab.kubectl(ctx, "", "get", "--raw", "/api/v1/namespaces/podcause/services/podcause:http/proxy/report")
	if err != nil {
		return nil, err
	}
	var r report.Report
	return &r, json.Unmarshal([]byte(text), &r)
}

// causesByObject lists each object with the incident that it is in.
func causesByObject(r *report.Report) []string {
	var held []string
	for _, in := range r.Incidents {
		for _, a := range in.Affected {
			if in.Severity != report.Info {
				held = append(held, fmt.Sprintf("%s/%s: %s", a.Namespace, a.Name, in.Cause))
			}
		}
	}
	return held
}

// The watch sees a few objects at a time, and must reach the same causes as one scan of them all.
func checkAgreesWithScan(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	// Each object has to agree at some moment, since a scan has no memory and a crash loop comes and goes in it.
	var differing []string
	must(t, poll(ctx, func() error {
		scanned := causesByObject(admin(t).diagnoseOnce("-A", "--as=system:serviceaccount:podcause:podcause"))
		r, err := deployedReport(ctx)
		if err != nil {
			return err
		}
		watched := causesByObject(r)
		if differing == nil {
			differing = slices.Concat(scanned, watched)
		}
		differing = slices.DeleteFunc(differing, func(line string) bool { return slices.Contains(scanned, line) == slices.Contains(watched, line) })
		if len(differing) > 0 || len(watched) < 20 {
			return fmt.Errorf("of %d, only one of the two has %q", len(watched), differing)
		}
		if i := slices.IndexFunc(r.Gaps, func(gap report.Gap) bool { return strings.HasPrefix(gap.What, "changes") }); i >= 0 {
			return fmt.Errorf("its role does not let it follow %v", r.Gaps[i])
		}
		return nil
	}))
}

func checkCrashLoopsStayOpen(t *testing.T) {
	s := envIn(t, "podcause")
	log := s.kubectl("logs", "deployment/podcause")
	must(t, s.err)
	opened := 0
	for line := range strings.Lines(log) {
		var c report.Change
		// Its notices share the log.
		if json.Unmarshal([]byte(line), &c) != nil || c.Incident.Affected[0].Namespace != "crash" {
			continue
		}
		if opened++; c.Event == report.Cleared {
			t.Errorf("nothing was fixed, and it reported: %s", line)
		}
	}
	if opened == 0 {
		t.Errorf("it reported no crash:\n%s", log)
	}
}
