// Package testcluster starts a real API server that holds many pods, and runs programs against it.
package testcluster

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/podcause/podcause/report"
)

//go:embed bigcluster
var script string

// Scenario is how much of the cluster is broken.
type Scenario string

// In the normal scenario 2% of the pods are broken; otherwise half crash, or a third of the nodes are lost.
const (
	Normal   Scenario = "normal"
	Crashing Scenario = "crashing"
	Lost     Scenario = "lost"
)

// Cluster is a running etcd and kube-apiserver.
type Cluster struct {
	dir string
	// Broken maps NAMESPACE/NAME to the state that each broken pod was given.
	Broken map[string]string
}

func bigcluster(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "python3", append([]string{"-"}, args...)...)
	cmd.Stdin = strings.NewReader(script)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("bigcluster %s: %w: %s", args[0], err, out)
	}
	return nil
}

// Start loads a cluster, with its data in a new folder under parent. It needs
// python3, etcd and kube-apiserver on PATH.
func Start(ctx context.Context, parent string, pods int, scenario Scenario) (*Cluster, error) {
	c := &Cluster{dir: filepath.Join(parent, "cluster"), Broken: map[string]string{}}
	if err := bigcluster(ctx, "up", c.dir, strconv.Itoa(pods), string(scenario)); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	truth, err := os.ReadFile(filepath.Join(c.dir, "broken.tsv"))
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	for line := range strings.Lines(string(truth)) {
		fields := strings.Fields(line)
		c.Broken[fields[0]+"/"+fields[1]] = fields[2]
	}
	return c, nil
}

// Stop ends the servers and deletes their data.
func (c *Cluster) Stop() error { return bigcluster(context.Background(), "down", c.dir) }

// StopAPI kills the API server, and leaves its data.
func (c *Cluster) StopAPI(ctx context.Context) error { return bigcluster(ctx, "stop", c.dir) }

// StartAPI starts it again, and waits until it is ready.
func (c *Cluster) StartAPI(ctx context.Context) error { return bigcluster(ctx, "start", c.dir) }

// Kubeconfig is the path of a kubeconfig whose default user may only read.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

// Requests counts the product's requests so far, by the server's audit log.
func (c *Cluster) Requests() (int, error) {
	log, err := os.ReadFile(filepath.Join(c.dir, "audit.log"))
	count := 0
	for line := range bytes.Lines(log) {
		// A read of a log is recorded at its start too.
		if bytes.Contains(line, []byte(`"userAgent":"kubectl-podcause/`)) && !bytes.Contains(line, []byte(`"stage":"ResponseStarted"`)) {
			count++
		}
	}
	return count, err
}

// causes are what each state must be called. This cluster has no kubelets, so a crash has no log.
var causes = map[string]report.Cause{
	"crash-oom": "oom-killed", "crash-exit1": "undetermined", "terminating-node": "node-unreachable", "terminating-finalizer": "finalizer-orphaned",
}

// Tally compares a report with what was broken.
type Tally struct {
	// Right and Vague count the broken pods that got their own cause, and another that is not confirmed.
	Right, Vague int
	// Wrong lists healthy pods that were reported, and wrong causes that were confirmed.
	Wrong []string
}

// Check holds a report to the truth.
func (c *Cluster) Check(r *report.Report) Tally {
	var t Tally
	for _, in := range r.Incidents {
		for _, a := range in.Affected {
			name := a.Namespace + "/" + a.Name
			switch state, broken := c.Broken[name]; {
			case broken && a.Cause == causes[state]:
				t.Right++
			case broken && a.Confidence != report.Confirmed:
				t.Vague++
			default:
				t.Wrong = append(t.Wrong, fmt.Sprintf("%s is %s, %s", name, a.Confidence, a.Cause))
			}
		}
	}
	return t
}

// Build compiles the product into a folder, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "kubectl-podcause")
	if out, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", binary, "github.com/podcause/podcause/cmd/kubectl-podcause").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w: %s", err, out)
	}
	return binary, nil
}

// Command runs a program with a home and a kubeconfig that are not the user's.
func Command(ctx context.Context, home, kubeconfig, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig, "PATH=" + os.Getenv("PATH")}
	return cmd
}
