//go:build linux

// Command bench measures whole runs of the product beside kubectl, on real API
// servers of several sizes. It fails if a scan does not find exactly the broken pods.
//
//	bench [PODS[:DAY]]...
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/scale/testcluster"
)

// turns is how often each command runs. The commands take turns, and the median is shown.
const turns = 3

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	sizes := os.Args[1:]
	if len(sizes) == 0 {
		sizes = []string{"5000", "50000", "50000:crashing", "50000:lost", "150000"}
	}
	err := run(ctx, sizes)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, sizes []string) error {
	work, err := os.MkdirTemp("", "podcause-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	binary, err := testcluster.Build(ctx, work)
	if err != nil {
		return err
	}
	fmt.Println("| Pods | Scenario | Command | Wall | Peak memory | Requests | Lines |\n|---|---|---|---|---|---|---|")
	var watchRows []string
	for _, size := range sizes {
		count, scenario, _ := strings.Cut(size, ":")
		pods, err := strconv.Atoi(count)
		if err != nil {
			return fmt.Errorf("%q is not PODS[:DAY]", size)
		}
		b := bench{work: work, binary: binary, pods: pods, scenario: cmp.Or(testcluster.Scenario(scenario), testcluster.Normal)}
		if b.Cluster, err = testcluster.Start(ctx, work, pods, b.scenario); err != nil {
			return err
		}
		var row string
		if err = b.measure(ctx); err == nil {
			row, err = b.measureWatch(ctx)
		}
		if err := errors.Join(err, b.Stop()); err != nil {
			return err
		}
		watchRows = append(watchRows, row)
	}
	fmt.Println("\n| Pods | Scenario | `watch` is ready | New fault, median | Slowest | Peak memory |\n|---|---|---|---|---|---|")
	fmt.Println(strings.Join(watchRows, "\n"))
	return nil
}

type bench struct {
	*testcluster.Cluster
	work, binary string
	pods         int
	scenario     testcluster.Scenario
}

type sample struct {
	wall            time.Duration
	peakMiB         int64
	requests, lines int
}

// kubectlLimit is the size above which kubectl's own list needs more memory than a small machine has.
const kubectlLimit = 50_000

func (b bench) measure(ctx context.Context) error {
	if err := b.check(ctx); err != nil {
		return err
	}
	commands := [][]string{{b.binary, "-A"}}
	if b.scenario == testcluster.Normal && b.pods <= kubectlLimit {
		crashing := slices.DeleteFunc(slices.Sorted(maps.Keys(b.Broken)), func(name string) bool { return b.Broken[name] != "crash-oom" })
		namespace, pod, _ := strings.Cut(crashing[0], "/")
		commands = append(commands, []string{"kubectl", "get", "pods", "-A"},
			[]string{b.binary, "-n", namespace, pod}, []string{"kubectl", "describe", "pod", "-n", namespace, pod})
	}
	samples := make([][]sample, len(commands))
	for range turns {
		for i, command := range commands {
			s, err := b.once(ctx, io.Discard, command...)
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], s)
		}
	}
	for i, name := range []string{"podcause -A", "kubectl get pods -A", "podcause POD", "kubectl describe pod POD"}[:len(commands)] {
		slices.SortFunc(samples[i], func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
		s := samples[i][turns/2]
		peak := slices.MaxFunc(samples[i], func(a, b sample) int { return cmp.Compare(a.peakMiB, b.peakMiB) }).peakMiB
		requests := ""
		if s.requests > 0 {
			requests = strconv.Itoa(s.requests)
		}
		fmt.Printf("| %d | %s | `%s` | %.2f s | %d MiB | %s | %d |\n", b.pods, b.scenario, name, s.wall.Seconds(), peak, requests, s.lines)
	}
	return nil
}

func (b bench) check(ctx context.Context) error {
	var out bytes.Buffer
	if _, err := b.once(ctx, &out, b.binary, "-A", "-o", "json"); err != nil {
		return err
	}
	var r report.Report
	if err := json.Unmarshal(out.Bytes(), &r); err != nil {
		return err
	}
	return b.hold(&r)
}

// hold fails unless a report has exactly the broken pods.
func (b bench) hold(r *report.Report) error {
	if t := b.Check(r); t.Right != len(b.Broken) || len(t.Wrong) > 0 || !r.Complete || r.Scanned.Pods != b.pods {
		return fmt.Errorf("%d pods, %s: of %d broken, %d are right and %d vague; wrong: %q; gaps: %v", b.pods, b.scenario, len(b.Broken), t.Right, t.Vague, t.Wrong, r.Gaps)
	}
	return nil
}

type lineCounter int

func (n *lineCounter) Write(data []byte) (int, error) {
	*n += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}

func (b bench) once(ctx context.Context, out io.Writer, command ...string) (sample, error) {
	before, err := b.Requests()
	if err != nil {
		return sample{}, err
	}
	var lines lineCounter
	// A child that is started directly inherits this process's peak as its own.
	peakFile := b.work + "/peak"
	cmd := testcluster.Command(ctx, b.work, b.Kubeconfig(), "time", append([]string{"--quiet", "--format=%M", "--output=" + peakFile}, command...)...)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(out, &lines), os.Stderr
	start := time.Now()
	err = cmd.Run()
	wall := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1 || command[0] != b.binary) {
		return sample{}, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	peak, err := os.ReadFile(peakFile)
	if err != nil {
		return sample{}, err
	}
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(peak)), 10, 64)
	if err != nil {
		return sample{}, err
	}
	after, err := b.Requests()
	return sample{wall, kibibytes >> 10, after - before, int(lines)}, err
}
