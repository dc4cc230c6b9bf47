package gate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
)

// fenced takes a person's word for a lost node. The pod's status there is only an old report.
var fenced = proof{
	name: "fenced", source: "controller/nodelifecycle", versions: supported, vouchedBy: NodeFenced,
	shows: func(s *survey) string {
		if !s.restsOnFencing() {
			return ""
		}
		return s.pulse + ", and you confirmed that it is fenced"
	},
}

// restsOnFencing reports whether the confirmation is used. A live kubelet or a capture knows better.
func (s *survey) restsOnFencing() bool { return s.confirmed(NodeFenced) && !s.alive && !s.captured }

// againstFencing gives the sign of life that refutes a confirmation.
func (s *survey) againstFencing() []objection {
	if sign := s.signOfLife(); sign != "" && s.restsOnFencing() {
		return []objection{object(fmt.Sprintf("Power %s off, or look on it with --node-exec.", s.pod.Spec.NodeName), "%s, but %s", s.pulse, sign)}
	}
	return nil
}

// signOfLife says what shows that a lost node's machine is on.
func (s *survey) signOfLife() string {
	switch s.contact {
	case evidence.Replied, evidence.NotServed:
		return "its kubelet answers, so the machine is on"
	case evidence.PortClosed:
		return "its address refuses connections, which a machine that is off cannot do"
	}
	recent := evidence.Find(s.events, func(e *corev1.Event) bool {
		byKubelet := e.Source.Component == "kubelet" || e.ReportingController == "kubelet"
		return byKubelet && s.now.Sub(lastSeen(e)) <= s.lasts
	})
	if e, ok := recent.Get(); ok {
		return fmt.Sprintf("its kubelet wrote the Event %s %s", e.Reason, phrase.Ago(lastSeen(e), s.now))
	}
	return ""
}

// awaitingFence is the result on a lost node that nobody has looked on or vouched for.
func (s *survey) awaitingFence() Check {
	needs := fmt.Sprintf("Power %s off, and pass --confirm node-fenced.", s.pod.Spec.NodeName)
	if sign := s.signOfLife(); sign != "" {
		return blocked(Unknown, needs, "%s, but %s", s.pulse, sign)
	}
	return blocked(Unknown, needs, "%s; a silent kubelet stops no container", s.pulse)
}
