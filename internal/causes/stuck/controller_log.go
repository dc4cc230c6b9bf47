package stuck

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// logLine is a line of a controller's log.
type logLine struct {
	kind        report.SourceKind
	where, text string
	// ofSubject is set when the line names the subject.
	ofSubject bool
}

func (l logLine) quote() report.Evidence { return rule.NewEvidence(l.kind, l.where, "%s", l.text) }

// maxControllerPods covers a leader and its standby.
const maxControllerPods = 2

var errorLine = regexp.MustCompile(`(?i)error|fail|forbidden|denied|cannot|unable|waiting|refus|^[EW]\d{4} `)

// controllerErrors lists the errors that a controller has logged since the subject's deletion, newest first.
func controllerErrors(p *rule.Pass, c *controller) []logLine {
	pods := slices.DeleteFunc(slices.Clone(c.pods), func(pod *corev1.Pod) bool { return !kube.Serves(p, pod) })
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return strings.HasPrefix(c.lease.Holder+"_", pod.Name+"_") }); i >= 0 {
		pods = pods[i : i+1]
	}
	// The final delete moves the timestamp past the request, which is when a controller starts its work.
	from := p.Object.GetDeletionTimestamp().Add(-5 * time.Minute)
	subjectName := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(p.Ref.Name) + `($|[^\w-])`)
	var out []logLine
	for _, pod := range pods[:min(len(pods), maxControllerPods)] {
		container := mainContainer(pod)
		for _, line := range slices.Backward(kube.LogLines(p.Log(pod, container, false))) {
			if (line.At.IsZero() || line.At.After(from) || p.Now.Sub(line.At) < kube.StaleEventAge) && errorLine.MatchString(line.Text) {
				out = append(out, logLine{report.Log, pod.Namespace + "/" + pod.Name + " " + container, line.Text, subjectName.MatchString(line.Text)})
			}
		}
	}
	return out
}

// mainContainer picks the container that does a controller pod's work.
func mainContainer(pod *corev1.Pod) string {
	if name := pod.Annotations["kubectl.kubernetes.io/default-container"]; name != "" {
		return name
	}
	name := ""
	for _, c := range pod.Spec.Containers {
		if name == "" || strings.Contains(name, "proxy") {
			name = c.Name
		}
	}
	return name
}
