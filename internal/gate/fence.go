package gate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

// fenced takes a person's confirmation for a lost node. The pod's status there is only an old report.
var fenced = proof{
	name: "fenced", source: "controller/nodelifecycle", versions: supported, vouchedBy: NodeFenced,
	shows: func(s *nodeState) (string, bool) {
		return s.description + ", and you confirmed that the node is fenced", s.reliesOnFencing()
	},
}

// reliesOnFencing reports whether the confirmation is used. A live kubelet or a capture knows better.
func (s *nodeState) reliesOnFencing() bool { return s.confirmed(NodeFenced) && !s.alive && !s.captured }

// againstFencing gives the sign of life that refutes a confirmation.
func (s *nodeState) againstFencing() []report.Check {
	sign := s.signOfLife()
	if sign == "" || !s.reliesOnFencing() {
		return nil
	}
	needs := fmt.Sprintf("Power off %s, or inspect it with --node-exec.", s.pod.Spec.NodeName)
	// What answers may be another machine, which has been given the address.
	if s.reachability != evidence.NotReached && s.reachability != evidence.Silent {
		needs += " If it is already off and another machine now has its IP address, delete its Node object."
	}
	return objectionf(needs, "%s, but %s", s.description, sign)
}

// adviceIfOff is the way out when the API server cannot show that a node is silent.
func (s *nodeState) adviceIfOff() string {
	if s.Finalizer != "" {
		return fmt.Sprintf("If %s is powered off, delete its Node object, then run this command again.", s.pod.Spec.NodeName)
	}
	return fmt.Sprintf("If %s is powered off, delete its Node object or add the taint %s. Kubernetes then force-deletes the pod.", s.pod.Spec.NodeName, corev1.TaintNodeOutOfService)
}

// signOfLife says what shows that a lost node's machine is on.
func (s *nodeState) signOfLife() string {
	switch s.reachability {
	case evidence.Replied, evidence.NotServed:
		return "its kubelet answers, so the machine is still on"
	case evidence.NoHandshake:
		return "its IP address accepts connections, which a powered-off machine cannot do"
	case evidence.PortClosed:
		return "its IP address refuses connections, which a powered-off machine cannot do"
	}
	recent := evidence.Find(s.events, func(e *corev1.Event) bool {
		byKubelet := e.Source.Component == "kubelet" || e.ReportingController == "kubelet"
		return byKubelet && s.now.Sub(lastSeen(e)) <= s.validFor
	})
	if e, ok := recent.Get(); ok {
		return fmt.Sprintf("its kubelet wrote the Event %s %s", e.Reason, phrase.Ago(lastSeen(e), s.now))
	}
	return ""
}

// awaitingFence is the result on a lost node that nobody has looked on or vouched for.
func (s *nodeState) awaitingFence() report.Check {
	needs := fmt.Sprintf("Power off %s, then pass --confirm node-fenced.", s.pod.Spec.NodeName)
	if sign := s.signOfLife(); sign != "" {
		return blocked(report.CheckUnknown, needs, "%s, but %s", s.description, sign)
	}
	return blocked(report.CheckUnknown, needs, "%s; the pod's containers may still be running there", s.description)
}
