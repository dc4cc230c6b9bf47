// Package watching runs `podcause watch -o json` and follows what it prints.
package watching

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/podcause/podcause/report"
)

// Process is a running watch.
type Process struct {
	cmd     *exec.Cmd
	reading sync.WaitGroup

	mu      sync.Mutex
	changes []report.Change
	notices []string
	garbled error
}

// Start runs the command, and returns once it has reported every incident that existed at its start.
func Start(ctx context.Context, cmd *exec.Cmd) (*Process, error) {
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(outErr, errErr, cmd.Start()); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd}
	p.read(stdout, func(line string) {
		var c report.Change
		p.garbled = errors.Join(p.garbled, json.Unmarshal([]byte(line), &c))
		p.changes = append(p.changes, c)
	})
	p.read(stderr, func(line string) { p.notices = append(p.notices, line) })
	if err := p.AwaitNotice(ctx, "watching "); err != nil {
		_, stopErr := p.Stop()
		return nil, errors.Join(err, stopErr)
	}
	return p, nil
}

func (p *Process) read(from io.Reader, take func(line string)) {
	p.reading.Go(func() {
		for lines := bufio.NewReader(from); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			p.mu.Lock()
			take(strings.TrimSpace(line))
			p.mu.Unlock()
		}
	})
}

// Stop interrupts it, and returns its exit code. The error reports output that was not JSON.
func (p *Process) Stop() (int, error) {
	// It may have ended already.
	_ = p.cmd.Process.Signal(os.Interrupt)
	p.reading.Wait()
	_ = p.cmd.Wait()
	return p.cmd.ProcessState.ExitCode(), p.garbled
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Changes returns what it has printed so far.
func (p *Process) Changes() []report.Change {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.changes)
}

// Timeline sums up, as "EVENT CAUSE", the changes about an object of that name, or all of them if it is empty.
func (p *Process) Timeline(name string) []string {
	timeline := []string{}
	for _, c := range p.Changes() {
		if name == "" || concerns(c, name) {
			timeline = append(timeline, string(c.Event)+" "+string(c.Incident.Cause))
		}
	}
	return timeline
}

func concerns(c report.Change, name string) bool {
	return c.Incident.Culprit.Name == name || slices.ContainsFunc(c.Incident.Affected, func(a report.Affected) bool { return a.Name == name })
}

// Await returns the first change of a kind about an object of that name.
func (p *Process) Await(ctx context.Context, event report.Event, name string) (found report.Change, err error) {
	err = p.until(ctx, fmt.Sprintf("%s about %s", event, name), func() bool {
		i := slices.IndexFunc(p.changes, func(c report.Change) bool { return c.Event == event && concerns(c, name) })
		if i >= 0 {
			found = p.changes[i]
		}
		return i >= 0
	})
	return found, err
}

// AwaitCause waits until an incident has opened with a cause, or changed to it.
func (p *Process) AwaitCause(ctx context.Context, cause report.Cause) error {
	return p.until(ctx, string(cause), func() bool {
		return slices.ContainsFunc(p.changes, func(c report.Change) bool { return c.Incident.Cause == cause })
	})
}

// AwaitNotice waits for a line on standard error that starts with prefix.
func (p *Process) AwaitNotice(ctx context.Context, prefix string) error {
	return p.until(ctx, fmt.Sprintf("notice %q", prefix), func() bool { return p.notice(prefix) != "" })
}

func (p *Process) notice(prefix string) string {
	for _, line := range p.notices {
		if strings.HasPrefix(line, prefix) {
			return line
		}
	}
	return ""
}

func (p *Process) until(ctx context.Context, what string, holds func() bool) error {
	for {
		p.mu.Lock()
		done, ended, notices := holds(), p.notice("error:") != "", slices.Clone(p.notices)
		p.mu.Unlock()
		switch {
		case done:
			return nil
		case ended || ctx.Err() != nil:
			return fmt.Errorf("no %s; changes: %q; notices: %q", what, p.Timeline(""), notices)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Get reads a path from the address of its --listen.
func (p *Process) Get(ctx context.Context, path string) (code int, body string, err error) {
	const prefix = "listening on "
	p.mu.Lock()
	address := strings.TrimPrefix(p.notice(prefix), prefix)
	p.mu.Unlock()
	return Get(ctx, address+path)
}

// Report reads the current report. It is empty if there is an error.
func (p *Process) Report(ctx context.Context) (*report.Report, error) {
	var r report.Report
	_, body, err := p.Get(ctx, "/report")
	return &r, errors.Join(err, json.Unmarshal([]byte(body), &r))
}

// Get reads a URL, through no proxy.
func Get(ctx context.Context, url string) (code int, body string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}).Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data), err
}
