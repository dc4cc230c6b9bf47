package mangled

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/report"
)

var limitLine = regexp.MustCompile(`(?i)resources:|limits:|requests:|memory:`)

// aroundLimits damages a text at every place in the lines of its limits, which chance seldom hits.
func aroundLimits(text string) map[string]string {
	damaged, lines := map[string]string{}, slices.Collect(strings.Lines(text))
	for i, line := range lines {
		if !limitLine.MatchString(line) {
			continue
		}
		margin, end := indentation.FindString(line), i+1
		for end < len(lines) && strings.HasPrefix(lines[end], margin+" ") {
			end++
		}
		before, key := strings.Join(lines[:i], ""), line[:strings.Index(line, ":")+1]
		after := strings.Join(lines[end:], "")
		// Requests with no limits are an ordinary Burstable pod.
		if !strings.EqualFold(strings.TrimSpace(key), "limits:") {
			damaged[fmt.Sprint("lose the field at line ", i+1)] = before + after
		}
		damaged[fmt.Sprint("lose the value at line ", i+1)] = before + key + "\n" + after
		damaged[fmt.Sprint("put a comment at line ", i+1)] = before + margin + "# ... snip ...\n" + after
		damaged[fmt.Sprint("garble the key at line ", i+1)] = before + key[:len(key)-3] + "?" + text[len(before)+len(key)-2:]
		for at := len(margin); at < len(line); at++ {
			damaged[fmt.Sprintf("cut at line %d, column %d", i+1, at)] = before + line[:at] + "\n"
		}
	}
	return damaged
}

func TestDamageNeverChangesALimit(t *testing.T) {
	for _, s := range samples(t) {
		if !slices.Contains([]string{"describe/c03", "yaml/c03", "yaml/status-first", "yaml/list"}, s.name) {
			continue
		}
		// Before Kubernetes 1.33, a container's status does not repeat its limits.
		older := regexp.MustCompile(`(?m)^( +)resources:\n(?: +(?:limits|requests|cpu|memory):.*\n)+( +restartCount)`).ReplaceAllString(s.broken, "$2")
		for _, text := range slices.Compact([]string{s.broken, older}) {
			whole, damaged := must(diagnose(t, text)), aroundLimits(text)
			if len(damaged) < 20 || whole.Incidents[0].Cause != "oom-killed" {
				t.Fatalf("%s: %d mutations of %s", s.name, len(damaged), whole.Incidents[0].Cause)
			}
			for how, text := range damaged {
				got, err := diagnose(t, text)
				if err != nil {
					continue
				}
				if claim := overclaims(whole, got); claim != "" {
					t.Errorf("%s, %s: %s", s.name, how, claim)
				}
				if slices.ContainsFunc(got.Incidents, func(in report.Incident) bool { return in.Cause == "memory-limit-invalid" }) {
					t.Errorf("%s, %s: %s", s.name, how, got.Incidents[0].Summary)
				}
			}
		}
	}
}

func TestAWholePodMayShowThatItHasNoLimit(t *testing.T) {
	const pod = `apiVersion: v1
kind: Pod
metadata: {name: a, namespace: shop, uid: a, resourceVersion: "1"}
spec:
  containers:
  - args:
    - |
      # ... and then <wait> ...
      # old files are removed
      run
    name: app
    resources: {}
status:
  containerStatuses:
  - lastState:
      terminated: {exitCode: 137, reason: OOMKilled}
    name: app
    restartCount: 5
    state:
      waiting: {reason: CrashLoopBackOff}
  phase: Running
  qosClass: BestEffort
`
	for resources, want := range map[string]bool{
		"    resources: {}\n":                    true,
		"    resources: {} # is this it?\n":      true,
		"":                                       false,
		"    resources:\n      limits:\n":        false,
		"    resources: {} # (rest omitted)\n":   false,
		"    resources: {limits: {mem0ry: 1}}\n": false,
	} {
		if in := must(diagnose(t, strings.Replace(pod, "    resources: {}\n", resources, 1))).Incidents[0]; deniesLimit(in) != want {
			t.Errorf("%q: %s", resources, in.Summary)
		}
	}
}
