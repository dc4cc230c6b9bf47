package diagnose

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/report"
)

// kubectl is a step with a command for the cluster that was read, as the user who read it.
func (r *run) kubectl(text, namespace string, args ...string) report.Step {
	return report.Step{Text: text, Command: r.scope.Kubectl(namespace, args...), Warning: r.scope.Caution()}
}

// podcause is a step that runs this tool again on the subject.
func (p *Pass) podcause(text string, args ...string) report.Step {
	return p.podcauseOn(text, p.ref, args...)
}

func (r *run) podcauseOn(text string, target report.Ref, args ...string) report.Step {
	return report.Step{Text: text, Command: r.scope.Podcause(target.Namespace, argument(target), args...), Warning: r.scope.Caution()}
}

// warn adds a sentence, which may be empty, to the front of a step's warning.
func warn(s report.Step, sentence string) report.Step {
	s.Warning = strings.TrimSpace(sentence + " " + s.Warning)
	return s
}

// onNode is a step whose shell command runs on a node.
func onNode(text, node, command string) report.Step {
	return report.Step{Text: text, Command: command, Node: node}
}

// kubeletLog is the step that shows what the kubelet says of the pod.
func (p *Pass) kubeletLog(text string) report.Step {
	word := string(p.pod.UID)
	if partial(p.pod) {
		word = p.pod.Name
	}
	return onNode(text, p.pod.Spec.NodeName, "journalctl -u kubelet | grep "+shellescape.Quote(word))
}

// argument names an object on kubectl's command line.
func argument(ref report.Ref) string {
	kind := strings.ToLower(ref.Kind)
	if strings.Contains(ref.APIGroup, ".") && !strings.HasSuffix(ref.APIGroup, ".k8s.io") {
		kind += "." + ref.APIGroup
	}
	return kind + "/" + ref.Name
}

// qualified writes an object's name, with its namespace when that is not the subject's.
func (p *Pass) qualified(namespace, name string) string {
	if namespace == "" || namespace == p.ref.Namespace {
		return name
	}
	return namespace + "/" + name
}
