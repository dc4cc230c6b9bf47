package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const oneBrokenIn = 1000

// padded gives a pod the bulk of a real one.
func padded(pod string) string {
	var env strings.Builder
	for i := range 40 {
		fmt.Fprintf(&env, "    - name: SETTING_%d\n      value: a value of about the usual length\n", i)
	}
	return strings.NewReplacer(
		"  - env:\n", "  - env:\n"+env.String(),
		"  name: api\n", "  name: api-NUMBER\n  ownerReferences:\n  - {apiVersion: apps/v1, kind: ReplicaSet, name: api, uid: r, controller: true}\n",
		"555555555555", "NUMBER",
	).Replace(pod)
}

func writeList(path, format string, size int) (pods int) {
	well := regexp.MustCompile(`(?s)  - lastState:.*CrashLoopBackOff\n`).ReplaceAllString(crashing, "")
	items := []string{padded(strings.Replace(well, `"False"`, `"True"`, 1)), padded(crashing)}
	start, between, end := "apiVersion: v1\nitems:\n", "", "kind: List\n"
	for i, item := range items {
		items[i] = "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n"
		if format == "json" {
			var indented bytes.Buffer
			must(0, json.Indent(&indented, []byte(asJSON(item)), "        ", "    "))
			items[i], start, between, end = indented.String(), `{"apiVersion": "v1", "items": [`, ",\n", `], "kind": "List"}`
		}
	}
	file := must(os.Create(path))
	defer file.Close()
	out := bufio.NewWriter(file)
	for before := start; size > 0; pods, before = pods+1, between {
		item := items[0]
		if pods%oneBrokenIn == 0 {
			item = items[1]
		}
		size -= must(out.WriteString(before + strings.ReplaceAll(item, "NUMBER", fmt.Sprintf("n%011d", pods))))
	}
	must(out.WriteString(end))
	must(0, out.Flush())
	return pods
}

// BenchmarkPodList runs the whole program, since peak memory belongs to a process.
func BenchmarkPodList(b *testing.B) {
	program, list := filepath.Join(b.TempDir(), "podcause"), filepath.Join(b.TempDir(), "list")
	if out, err := exec.Command("go", "build", "-o", program, "../../../cmd/kubectl-podcause").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, format := range []string{"json", "yaml"} {
		for _, megabytes := range []int{30, 300} {
			b.Run(fmt.Sprintf("%s-%dMB", format, megabytes), func(b *testing.B) {
				pods := writeList(list, format, megabytes*1e6)
				var run *exec.Cmd
				for b.Loop() {
					run = exec.Command(program, "-f", list)
					if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 1 {
						b.Fatalf("no incident was found: %s", out)
					}
				}
				peak := float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
				b.ReportMetric(float64(pods), "pods")
				b.ReportMetric((run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(peak, "peak-MiB")
				if peak > 200 {
					b.Errorf("the peak is %.0f MiB", peak)
				}
			})
		}
	}
}
