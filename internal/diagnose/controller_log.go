package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
)

// remark is a line of a controller's log.
type remark struct {
	source, text string
	// ofSubject is set when the line names the subject.
	ofSubject bool
}

func (r remark) quote() report.Evidence { return seen(r.source, "%s", r.text) }

// mostControllerPods covers a leader and its standby.
const mostControllerPods = 2

var complaint = regexp.MustCompile(`(?i)error|fail|forbidden|denied|cannot|unable|waiting|refus|^[EW]\d{4} `)

// complaints lists what a controller has complained of since the subject's deletion, newest first.
func (p *Pass) complaints(c *controller) []remark {
	pods := slices.DeleteFunc(slices.Clone(c.pods), func(pod *corev1.Pod) bool { return !p.serves(pod) })
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return strings.HasPrefix(c.lease.holder+"_", pod.Name+"_") }); i >= 0 {
		pods = pods[i : i+1]
	}
	// The final delete moves the timestamp past the request, which is when a controller starts its work.
	from := p.object.GetDeletionTimestamp().Add(-5 * time.Minute)
	names := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(p.ref.Name) + `($|[^\w-])`)
	var out []remark
	for _, pod := range pods[:min(len(pods), mostControllerPods)] {
		container := mainContainer(pod)
		for _, line := range slices.Backward(linesOf(p.Log(pod, container, false))) {
			if (line.At.IsZero() || line.At.After(from) || p.now.Sub(line.At) < staleEvent) && complaint.MatchString(line.Text) {
				out = append(out, remark{"log " + pod.Namespace + "/" + pod.Name + " " + container, line.Text, names.MatchString(line.Text)})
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
