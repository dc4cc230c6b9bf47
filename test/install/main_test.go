//go:build e2e

package install

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/podcause/podcause/test/scale/testcluster"
)

// pods is the fewest that the test cluster can hold.
const pods = 200

var (
	// checkout is the repository that holds this test.
	checkout string
	// startedCluster waits for the API server, which starts while the first builds run.
	startedCluster func() (*testcluster.Cluster, error)
)

func TestMain(m *testing.M) {
	if err := runSuite(m); err != nil {
		log.Fatal(err)
	}
}

func runSuite(m *testing.M) (err error) {
	for _, tool := range []string{"git", "make", "goreleaser", "kubectl", "etcd", "kube-apiserver", "python3"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not on PATH; `make e2e` runs these tests with their tools", tool)
		}
	}
	if checkout, err = filepath.Abs("../.."); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err != nil {
		return fmt.Errorf("these tests clone %s, which is not a git checkout; there, run `git init && git add -A && git commit`", checkout)
	}
	work, err := os.MkdirTemp("", "podcause-install")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	startedCluster = sync.OnceValues(func() (*testcluster.Cluster, error) {
		return testcluster.Start(context.Background(), work, pods, testcluster.Normal)
	})
	go func() { _, _ = startedCluster() }()
	defer func() {
		if cluster, failed := startedCluster(); failed == nil {
			err = errors.Join(err, cluster.Stop())
		}
	}()
	if m.Run() != 0 {
		return errors.New("tests failed; they see only what is committed")
	}
	return nil
}

// brokenPod is a pod that its memory limit keeps killing, and the way to its cluster.
type brokenPod struct{ kubeconfig, namespace, name string }

func findBrokenPod(t *testing.T) brokenPod {
	t.Helper()
	cluster, err := startedCluster()
	must(t, err)
	for _, pod := range slices.Sorted(maps.Keys(cluster.Broken)) {
		if cluster.Broken[pod] == "crash-oom" {
			namespace, name, _ := strings.Cut(pod, "/")
			return brokenPod{kubeconfig: cluster.Kubeconfig(), namespace: namespace, name: name}
		}
	}
	t.Fatal("no pod of the cluster runs out of memory")
	return brokenPod{}
}
