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
	// binary is the path of the product.
	binary string
	// faults are selected for this run, and are active throughout. Each of outageFaults is active only during its own test.
	faults, outageFaults []expect.Fault
	// faultErrors holds the error of each fault that could not be injected.
	faultErrors map[string]error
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
			outageFaults = append(outageFaults, f)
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

	log.Printf("injecting %d fault files", len(faults))
	deadline, cancel := context.WithTimeout(ctx, 9*time.Minute)
	defer cancel()
	faultErrors = injectAll(deadline)

	log.Print("the faults are ready")
	binary = filepath.Join(work, "kubectl-podcause")
	if err := goBuild(ctx, binary, "../../cmd/kubectl-podcause"); err != nil {
		return err
	}
	// The tests have deadlines, so .ci/run holds them back until its other jobs have left the CPUs.
	if path := os.Getenv("E2E_START_FILE"); path != "" {
		if err := poll(ctx, func() error { _, err := os.Stat(path); return err }); err != nil {
			return err
		}
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

func keepsLab() bool { return os.Getenv("E2E_KEEP") != "" || os.Getenv("E2E_REUSE") != "" }

// emptyLab reports whether the lab has only two nodes and no faults.
func emptyLab() bool { return os.Getenv("E2E_FAULTS") == "none" }

func chooseFaults(names string) ([]expect.Fault, error) {
	all, err := expect.Load("faults")
	if err != nil || names == "" {
		return all, err
	}
	var chosen []expect.Fault
	if emptyLab() {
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

func findFault(name string) int {
	return slices.IndexFunc(faults, func(f expect.Fault) bool { return f.Name == name })
}

// requireFaults returns the expectations of the named faults, and fails unless they are active.
func requireFaults(t *testing.T, names ...string) expect.Fault {
	t.Helper()
	var found []expect.Fault
	for _, name := range names {
		i := findFault(name)
		if i < 0 {
			t.Fatalf("fault %s is not selected; list it beside this test in phases_test.go", name)
		} else if faultErrors[name] != nil {
			t.Fatalf("fault %s is not active: %v", name, faultErrors[name])
		}
		found = append(found, faults[i])
	}
	// Short-lived faults are started last, which leaves the test the most time.
	for _, f := range found {
		if renew := shortLived[f.Name]; renew != nil {
			s := envFor(t, f)
			if renew(s); s.err != nil {
				t.Fatalf("fault %s: %v", f.Name, s.err)
			}
		}
	}
	return expect.Merge(found...)
}
