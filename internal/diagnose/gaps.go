package diagnose

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/order"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// maxCommands is how many commands one gap lists.
const maxCommands = 5

// noteLimits records what the files' own formats cannot show.
func (r *run) noteLimits() {
	for _, limit := range r.Scope.Files.Limits {
		if limit.Pod != "" && !r.concernsPod(limit) {
			continue
		}
		r.incomplete = r.incomplete || limit.HidesPods
		r.NoteGap(report.Gap{What: limit.What, Why: limit.Why, Commands: slices.DeleteFunc([]string{limit.Command}, isEmpty)})
	}
}

// concernsPod reports whether a limit is about a pod that is named or reported, or one that it may hide.
func (r *run) concernsPod(limit evidence.Limit) bool {
	if r.Named != nil {
		return slices.ContainsFunc(r.Named, func(pod *corev1.Pod) bool { return pod.Name == limit.Pod })
	}
	return limit.HidesPods || r.scanned == 1 || slices.ContainsFunc(r.verdicts, func(v *verdict) bool { return v.Ref.Name == limit.Pod })
}

func isEmpty(s string) bool { return s == "" }

func (r *run) gaps() []report.Gap {
	all := rule.Gaps(r.Pass)
	failed := r.Failed()
	for _, q := range slices.SortedFunc(maps.Keys(failed), evidence.Compare) {
		gap := report.Gap{What: q.Subject(), Why: failed[q], Namespace: q.Namespace, Logs: q.Verb == evidence.ReadLog}
		if gap.Why == evidence.NotInFiles {
			gap.Commands = slices.DeleteFunc([]string{r.commandFor(q)}, isEmpty)
		}
		all = append(all, gap)
	}
	slices.SortStableFunc(all, order.Gaps)
	gaps := []report.Gap{}
	for _, gap := range all {
		if n := len(gaps); n == 0 || gaps[n-1].What != gap.What || gaps[n-1].Why != gap.Why {
			gaps = append(gaps, report.Gap{What: gap.What, Why: gap.Why, Namespace: gap.Namespace, Logs: gap.Logs})
		}
		last := &gaps[len(gaps)-1]
		for _, command := range gap.Commands {
			if len(last.Commands) < maxCommands && !slices.Contains(last.Commands, command) {
				last.Commands = append(last.Commands, command)
			}
		}
	}
	return gaps
}

// contextOnly are the types that add detail, but that no cause depends on.
var contextOnly = []evidence.Type{
	evidence.PDBs.Type, evidence.PodMetrics.Type, evidence.Namespaces.Type, evidence.ReplicaSets.Type, evidence.ReplicationControllers.Type,
}

// commandFor is the command whose output answers a question, in a form that -f reads.
func (r *run) commandFor(q evidence.Query) string {
	kubectl := func(args ...string) string { return fix.Kubectl(r.Pass, "", q.Namespace, args...).Command }
	resource, known := evidence.ResourceOf(q.Type)
	switch {
	case q.Verb == evidence.ReadLog:
		args := []string{"logs", q.Name}
		if q.Container != "" {
			args = append(args, "-c", q.Container)
		}
		if q.Previous {
			args = append(args, "--previous")
		}
		return kubectl(args...)
	case q.Verb == evidence.EventsOf && q.Type == evidence.Pods.Type:
		return kubectl("get", "events", "-o", "yaml")
	case !known, q.Verb != evidence.Get && q.Verb != evidence.List && q.Verb != evidence.Index, slices.Contains(contextOnly, q.Type):
		return ""
	// The search for workloads that lack pods uses whichever the files happen to hold.
	case q.Verb == evidence.List && q.Namespace == kube.ScanNamespace(r.Pass) && slices.Contains(searchedWorkloads, q.Type):
		return ""
	// A Secret's values have no place in a ticket.
	case q.Type == evidence.Secrets.Type:
		return kubectl(slices.DeleteFunc([]string{"describe", "secret", q.Name}, isEmpty)...)
	}
	args := slices.DeleteFunc([]string{"get", resource.Plural, q.Name}, isEmpty)
	if q.Namespace == "" && resource.Namespaced {
		args = append(args, "-A")
	}
	if q.Labels != "" {
		args = append(args, "-l", q.Labels)
	}
	if q.Fields != "" && !strings.Contains(q.Fields, "!=") {
		args = append(args, "--field-selector", q.Fields)
	}
	return kubectl(append(args, "-o", "yaml")...)
}
