package diagnose

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/report"
)

// kubectl is a step with a command. Every word is quoted for the shell, since
// most come from the cluster.
func (r *run) kubectl(text, namespace string, args ...string) report.Step {
	return report.Step{Text: text, Command: shellescape.QuoteCommand(slices.Concat([]string{"kubectl"}, r.whereFlags(namespace), args))}
}

func (r *run) whereFlags(namespace string) []string {
	var flags []string
	if r.scope.Context != "" {
		flags = append(flags, "--context="+r.scope.Context)
	}
	if namespace != "" {
		flags = append(flags, "-n", namespace)
	}
	return flags
}

// podcause is a step that runs this tool again on the subject.
func (p *Pass) podcause(text string, args ...string) report.Step {
	return report.Step{Text: text, Command: p.podcauseOn(p.ref, args...)}
}

func (r *run) podcauseOn(target report.Ref, args ...string) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"kubectl", "podcause"}, args, r.whereFlags(target.Namespace), []string{argument(target)}))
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
