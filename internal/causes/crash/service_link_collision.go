package crash

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var linkValue = regexp.MustCompile(`(?:tcp|udp):(?://|%2F%2F)\[?([0-9a-f.:]+?)\]?:\d+`)

var serviceLinkCollision = &rule.Cause{
	ID: "service-link-collision",
	Doc: rule.Doc{
		Title: "A Service's NAME_PORT=tcp://... variable collides with one that the application reads",
		Meaning: `The pod shows CrashLoopBackOff or Error. For each Service in the namespace, the kubelet sets environment variables such as
			REDIS_PORT=tcp://10.0.0.5:6379. A program that expects a number there fails, although the variable is not in the pod's spec.`,
		Confirm:  `The error contains such a value with the cluster IP of a Service, or names that Service's variable, and the spec does not set the variable.`,
		Fix:      `Set enableServiceLinks: false, set the variable yourself, or rename the Service.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:       rule.Crashing,
	Explains: []report.Cause{"config-invalid", "bad-arguments", "dns-failure"},
	Check: func(p *rule.Pass) {
		output := lastrun.OutputOf(p)
		if lastrun.TerminationOf(p).By != lastrun.Itself || output.Clue == nil || p.Pod.Spec.EnableServiceLinks != nil && !*p.Pod.Spec.EnableServiceLinks {
			return
		}
		// Some clients print such an address when they fail to reach it.
		if output.Clue.Kind == logread.ConnectFailed {
			return
		}
		text := output.Clue.Text + " " + output.Clue.Value + " " + strings.ToUpper(output.Clue.Name)
		m := linkValue.FindStringSubmatch(text)
		if m == nil && (!strings.Contains(text, "_PORT") || output.Clue.Kind == logread.SettingMissing) {
			return
		}
		vars, complete := spec.Environment(p)
		for _, s := range evidence.Seen(evidence.Services.All(p.Reader, p.Pod.Namespace)) {
			name := strings.ToUpper(spec.EnvVarName.Replace(s.Name)) + "_PORT"
			byValue := m != nil && m[1] == s.Spec.ClusterIP
			byName := m == nil && s.Spec.ClusterIP != "" && s.Spec.ClusterIP != corev1.ClusterIPNone && regexp.MustCompile(`\b`+name+`\b`).MatchString(text)
			setBySpec := slices.ContainsFunc(vars, func(v spec.Variable) bool { return v.Name == name || byValue && strings.Contains(v.Value.Or(""), m[0]) })
			if !byValue && !byName || setBySpec || len(s.Spec.Ports) == 0 {
				continue
			}
			f := lastrun.NewFinding(p, output.Clue, fmt.Sprintf("Service %s sets the environment variable %s to a URL", s.Name, name))
			f.AddEvidence(rule.ObjectEvidence(evidence.Services.Ref(s.Namespace, s.Name), "Service %s gives pods in its namespace %s=tcp://%s:%d", s.Name, name, s.Spec.ClusterIP, s.Spec.Ports[0].Port))
			if byValue && complete {
				lastrun.Confirm(p, &f)
			}
			f.AddFix(fix.PatchPod(p, "Set enableServiceLinks to false", fix.Fields{"enableServiceLinks": false}))
			p.Report(f)
			return
		}
	},
}
