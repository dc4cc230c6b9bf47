//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/scale/testcluster"
	"github.com/podcause/podcause/test/watching"
)

const newFaults = 10

// measureWatch times a watch's start and new faults, and takes it through a restart of the API server.
// It changes the cluster, so it comes last.
func (b bench) measureWatch(ctx context.Context) (row string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	node, err := b.LiveNode(ctx)
	if err != nil {
		return "", err
	}
	start := time.Now()
	w, err := watching.Start(ctx, testcluster.Command(ctx, b.work, b.Kubeconfig(), b.binary,
		"watch", "-A", "-o", "json", "--listen=127.0.0.1:0", "--save-dir", b.work+"/saved"))
	if err != nil {
		return "", err
	}
	defer func() { _, _ = w.Stop() }()
	ready := time.Since(start)
	r, err := w.Report(ctx)
	if err = errors.Join(err, b.hold(r)); err != nil {
		return "", err
	}
	var delays []time.Duration
	for i := range newFaults {
		delay, err := b.breakPod(ctx, w, i, node)
		if err != nil {
			return "", err
		}
		delays = append(delays, delay)
	}
	if err := errors.Join(b.StopAPI(ctx), b.StartAPI(ctx), w.AwaitNotice(ctx, "resumed watching pods")); err != nil {
		return "", err
	}
	if _, err := b.breakPod(ctx, w, newFaults, node); err != nil {
		return "", err
	}
	peak, err := peakOf(w.PID())
	slices.Sort(delays)
	return fmt.Sprintf("| %d | %s | %.1f s | %.2f s | %.2f s | %d MiB |", b.pods, b.scenario, ready.Seconds(), delays[newFaults/2].Seconds(), delays[newFaults-1].Seconds(), peak), err
}

// breakPod times a new fault, from before the write that makes it.
func (b bench) breakPod(ctx context.Context, w *watching.Process, n int, node string) (time.Duration, error) {
	pod, err := b.AddPod(ctx, fmt.Sprintf("team-%03d", n), fmt.Sprint("new-", n), node)
	start := time.Now()
	if err == nil {
		err = pod.BackOff(ctx, 2, testcluster.OutOfMemory)
	}
	if err == nil {
		_, err = w.Await(ctx, report.Opened, pod.Name)
	}
	return time.Since(start), err
}

func peakOf(pid int) (mebibytes int, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	peak := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if peak == nil {
		return 0, errors.Join(err, errors.New("the watch has ended"))
	}
	kibibytes, err := strconv.Atoi(string(peak[1]))
	return kibibytes >> 10, err
}
