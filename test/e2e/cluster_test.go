//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// cluster is the lab, driven through its script and its own kubectl.
type cluster struct {
	// dir is the lab's folder, tools holds kubectl, and work is this run's scratch folder.
	dir, tools, work string
	kubeconfig       string
	authority        *authority
}

// findLab learns where the lab lives, or why this host cannot run it.
func findLab(ctx context.Context, work string) (*cluster, error) {
	if _, err := output(exec.CommandContext(ctx, "./lab", "check")); err != nil {
		return nil, err
	}
	env, err := output(exec.CommandContext(ctx, "./lab", "env"))
	if err != nil {
		return nil, err
	}
	m := regexp.MustCompile(`KUBECONFIG=(\S+) PATH=([^:]+):`).FindStringSubmatch(env)
	if m == nil {
		return nil, fmt.Errorf("cannot read `lab env`: %s", env)
	}
	return &cluster{dir: filepath.Dir(m[1]), kubeconfig: m[1], tools: m[2], work: work}, nil
}

func (c *cluster) start(ctx context.Context, reuse bool) (err error) {
	nodes := 6
	if emptyLab() {
		nodes = 2
	}
	if !reuse {
		log.Print("starting the lab")
		up := exec.CommandContext(ctx, "./lab", "up")
		up.Env = append(os.Environ(), fmt.Sprint("LAB_NODES=", nodes))
		if _, err := output(up); err != nil {
			return err
		}
	}
	if _, err := c.kubectl(ctx, "", "get", "node", fmt.Sprint("node", nodes)); err != nil {
		return fmt.Errorf("no lab with %d nodes is up; run with E2E_KEEP=1 instead of E2E_REUSE: %w", nodes, err)
	}
	if c.authority, err = loadAuthority(filepath.Join(c.dir, "pki")); err != nil || emptyLab() {
		return err
	}
	// Only pods that ask for them land on the nodes that faults will break.
	for _, node := range []string{"node2", "node3", "node4", "node5", "node6"} {
		_, err := c.kubectl(ctx, "", "taint", "node", node, "lab/reserved="+node+":NoSchedule", "--overwrite")
		if err != nil && !reuse {
			return err
		}
	}
	return errors.Join(c.loadProgram(ctx), c.loadApps(ctx))
}

// loadApps makes the image lab/debian:1.
func (c *cluster) loadApps(ctx context.Context) error {
	root := filepath.Join(c.work, "debian")
	if _, err := output(exec.CommandContext(ctx, "apps/build.sh", root)); err != nil {
		return err
	}
	_, err := output(exec.CommandContext(ctx, "./lab", "image", "lab/debian:1", root))
	return err
}

func (c *cluster) down() error {
	_, err := output(exec.Command("./lab", "down"))
	return err
}

// loadProgram makes the image lab/program:1. It holds a serving certificate that
// is good for any Service in a fault's namespace.
func (c *cluster) loadProgram(ctx context.Context) error {
	root := filepath.Join(c.work, "image")
	if _, err := output(exec.CommandContext(ctx, "cp", "-a", filepath.Join(c.dir, "busybox"), root)); err != nil {
		return err
	}
	template := x509.Certificate{NotAfter: time.Now().AddDate(0, 1, 0)}
	for _, f := range faults {
		template.DNSNames = append(template.DNSNames, "*."+f.Name+".svc")
	}
	cert, key, err := c.authority.issue(&template)
	if err != nil {
		return err
	}
	if err := errors.Join(
		goBuild(ctx, filepath.Join(root, "bin", "shop"), "./program"),
		os.Mkdir(filepath.Join(root, "tls"), 0o755),
		os.WriteFile(filepath.Join(root, "tls", "tls.crt"), cert, 0o600),
		os.WriteFile(filepath.Join(root, "tls", "tls.key"), key, 0o600),
	); err != nil {
		return err
	}
	if _, err := output(exec.CommandContext(ctx, "install", filepath.Join(root, "bin", "shop"), c.program())); err != nil {
		return err
	}
	_, err = output(exec.CommandContext(ctx, "./lab", "image", "lab/program:1", root))
	return err
}

// program is where nodes find ./program, to run it outside any pod.
func (c *cluster) program() string { return filepath.Join(c.dir, "shop") }

// kubectl runs as the lab's administrator. Its environment is made from nothing,
// so the developer's own kubeconfig, proxy and cache are out of reach.
func (c *cluster) kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(c.tools, "kubectl"), args...)
	cmd.Env = []string{"KUBECONFIG=" + c.kubeconfig, "HOME=" + c.work}
	cmd.Stdin = strings.NewReader(stdin)
	return output(cmd)
}

func goBuild(ctx context.Context, to, pkg string) error {
	args, env := []string{"build", "-ldflags=-s", "-o", to}, os.Environ()
	if pkg == "./program" {
		// Its image has no C library, and its stack traces end up in recordings.
		args, env = append(args, "-trimpath"), append(env, "CGO_ENABLED=0")
	}
	cmd := exec.CommandContext(ctx, "go", append(args, pkg)...)
	cmd.Env = env
	_, err := output(cmd)
	return err
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), err
}

// poll repeats try until it succeeds. When time runs out it returns the last
// reason that was not caused by time running out.
func poll(ctx context.Context, try func() error) error {
	var last error
	// Each try is a process, and dozens of long waits would starve what they wait for.
	for pause := time.Second; ; pause = min(pause+pause/4, 4*time.Second) {
		err := try()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", last)
		case <-time.After(pause):
		}
	}
}
