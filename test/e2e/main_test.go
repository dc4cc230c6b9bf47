//go:build e2e

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/podcause/podcause/test/expect"
)

var (
	record     = flag.Bool("record", false, "save the snapshots of the selected faults as their recordings")
	recordDemo = flag.Bool("record-demo", false, "save the snapshot that `podcause demo` shows")
)

var (
	lab *cluster
	// binary is the product, and faults are the ones chosen for this run.
	binary string
	faults []expect.Fault
	// passing are the chosen outages, which stand only during their own test.
	passing []expect.Fault
	// unripe holds the error of each fault that could not be provoked.
	unripe map[string]error
)

func TestMain(m *testing.M) {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := runSuite(m); err != nil {
		log.Fatal(err)
	}
}

func runSuite(m *testing.M) (err error) {
	chosen, err := chooseFaults(os.Getenv("E2E_FAULTS"))
	if err != nil {
		return err
	}
	for _, f := range chosen {
		if _, ok := outages[f.Name]; ok {
			passing = append(passing, f)
		} else {
			faults = append(faults, f)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	work, err := os.MkdirTemp("", "podcause-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if lab, err = findLab(ctx, work); err != nil {
		return err
	}

	reuse := os.Getenv("E2E_REUSE") != ""
	if keepsLab() {
		defer log.Printf("the lab is still up: KUBECONFIG=%s; `test/e2e/lab down` ends it", lab.kubeconfig)
	} else {
		defer func() { err = errors.Join(err, lab.down()) }()
	}
	if err := lab.start(ctx, reuse); err != nil {
		return err
	}

	log.Printf("provoking %d fault files", len(faults))
	deadline, cancel := context.WithTimeout(ctx, 9*time.Minute)
	defer cancel()
	unripe = provokeAll(deadline)

	log.Print("building the binary")
	binary = filepath.Join(work, "kubectl-podcause")
	if err := goBuild(ctx, binary, "../../cmd/kubectl-podcause"); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

func keepsLab() bool { return os.Getenv("E2E_KEEP") != "" || os.Getenv("E2E_REUSE") != "" }

// bareLab reports whether the lab has two nodes and no standing fault.
func bareLab() bool { return os.Getenv("E2E_FAULTS") == "none" }

// spoilsLab skips a test that ends or changes standing faults, if they are to be used again.
func spoilsLab(t *testing.T) {
	t.Helper()
	if keepsLab() && os.Getenv("E2E_HEAL") == "" {
		t.Skip("the lab is to stay usable; E2E_HEAL=1 runs this anyway")
	}
}

func chooseFaults(names string) ([]expect.Fault, error) {
	all, err := expect.Load("faults")
	if err != nil || names == "" {
		return all, err
	}
	var chosen []expect.Fault
	if bareLab() {
		return nil, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(f expect.Fault) bool { return f.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("E2E_FAULTS: there is no faults/%s.yaml", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// standing returns the expectations of the named faults, once they stand.
func standing(t *testing.T, names ...string) expect.Fault {
	t.Helper()
	var found []expect.Fault
	for _, name := range names {
		i := slices.IndexFunc(faults, func(f expect.Fault) bool { return f.Name == name })
		switch {
		case i < 0 && os.Getenv("E2E_FAULTS") != "":
			t.Skipf("E2E_FAULTS leaves out %s", name)
		case i < 0:
			t.Fatalf("there is no faults/%s.yaml", name)
		case unripe[name] != nil:
			t.Fatalf("fault %s does not stand: %v", name, unripe[name])
		}
		found = append(found, faults[i])
	}
	// Last, so that as much as possible of their short life is left.
	for _, f := range found {
		if renew := fleeting[f.Name]; renew != nil {
			s := stage(t, f)
			if renew(s); s.err != nil {
				t.Fatalf("fault %s: %v", f.Name, s.err)
			}
		}
	}
	return expect.Merge(found...)
}
