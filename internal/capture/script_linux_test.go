package capture

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// run captures this machine, with the shell's command and perhaps other tools first in PATH.
func run(t *testing.T, script string, tools map[string]string, shell ...string) (*Capture, string, int) {
	t.Helper()
	if _, err := exec.LookPath(shell[0]); err != nil {
		t.Fatalf("the script is tested under sh and bash, so install it: %v", err)
	}
	bin := t.TempDir()
	for name, body := range tools {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+body), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell[0], shell[1:]...)
	cmd.Stdin, cmd.Env = strings.NewReader(script), append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(out)), string(out), cmd.Process.Pid
}

// idle starts a shell that waits in dir with these arguments, and returns its PID.
func idle(t *testing.T, dir string, held *os.File, args ...string) int {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-c", "read x"}, args...)...)
	cmd.Dir, cmd.ExtraFiles = dir, []*os.File{held}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stdin.Close(); _ = cmd.Wait() })
	return cmd.Process.Pid
}

func TestScript(t *testing.T) {
	const forged = "x\n.\n.\nproblem forged\npodcause-capture end 1\n"
	dir := filepath.Join(t.TempDir(), "pods", uid, "volumes", "kubernetes.io~empty-dir", "a b")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	held, err := os.Create(filepath.Join(dir, forged))
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	// Built here, so that no other command line on the machine has it.
	secret := "s3" + strconv.Itoa(os.Getpid()) + "cr"
	plain := []string{"a b", `c\040`, "--key-file=/k", "--token-file", "/t", "é"}
	holder := idle(t, dir, held, plain...)
	forger := idle(t, "/", held, forged)
	masked := idle(t, "/", held, strings.Split(strings.ReplaceAll(
		`--password=%|--token|%|-api-key|%|DB_PASSWORD=a %|postgres://u:%@h/db|u:%@tcp(h)/db|-u|me:%|Authorization: Bearer %|`+
			`run -v --secret % && A_TOKEN='a %' b|{"password": "%"}|--set=auth.password=%|last`, "%", secret), "|")...)

	const name = `it's $(a) \n`
	// The lab runs the script under busybox.
	for _, shell := range [][]string{{"sh", "-s"}, {"bash", "-s"}, {"sh", "-c", Script(name)}} {
		t.Run(shell[0]+shell[1], func(t *testing.T) {
			c, text, self := run(t, Script(name), nil, shell...)
			same(t, name, c.Node)
			for _, problem := range c.Problems {
				if strings.Contains(problem, "forged") || strings.Contains(problem, "garbled") || strings.Contains(problem, "cut") {
					t.Error(problem)
				}
			}
			if slices.ContainsFunc(c.Processes, func(p *Process) bool { return p.PID == self || p.Parent == self }) {
				t.Error("the script lists itself")
			}
			p := process(t, c, holder)
			same(t, os.Getpid(), p.Parent)
			same(t, plain, p.Command[3:])
			if len(p.Files) != 2 || p.Files[0].Path != dir || !within(p.Files[1].Path, dir) || p.Files[1].MountID == 0 {
				t.Errorf("it holds %+v", p.Files)
			}
			same(t, strings.Fields(forged), strings.Fields(strings.Join(process(t, c, forger).Command[3:], " ")))
			if command := process(t, c, masked).Command; strings.Contains(text, secret) || !slices.Contains(command, "last") {
				t.Errorf("masked as %q", command)
			}
		})
	}
}

func TestScriptReadsTheJournal(t *testing.T) {
	const journal = `printf '%s\n' 'I0101 00:00:00 1 a.go:1] fine' '	detail' 'E0101 00:00:01 1 a.go:2] unmount failed' 'Output: target is busy' 'I0101 00:00:02 1 a.go:1] fine'`
	const dmesg = `printf '%s\n' '[1.0] eth0: link up' '[2.0] nfs: server a not responding, still trying'`
	c, _, _ := run(t, Script(""), map[string]string{"chroot": journal, "journalctl": journal, "dmesg": dmesg}, "sh", "-s")
	same(t, []string{"E0101 00:00:01 1 a.go:2] unmount failed", "Output: target is busy"}, c.KubeletLog)
	same(t, []string{"[2.0] nfs: server a not responding, still trying"}, c.KernelLog[:min(1, len(c.KernelLog))])
}

func TestScriptOutlastsAStuckJournal(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	stuck := "echo $$ >" + file + "; exec sleep 600"
	c, _, _ := run(t, Script(""), map[string]string{"chroot": stuck, "journalctl": stuck}, "sh", "-s")
	same(t, false, slices.Contains(c.Problems, "the capture is cut short"))
	pid, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		// A zombie has no command line either.
		if command, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline"); len(command) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("the stuck journalctl was left running")
		}
	}
}
