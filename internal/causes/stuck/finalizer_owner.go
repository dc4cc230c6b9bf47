package stuck

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
)

// FinalizerOwner says in a sentence whose finalizer on a pod it is, and how that
// controller is doing. It also asks for the controller's log, for a backup to hold.
func FinalizerOwner(s *evidence.Snapshot, pod *corev1.Pod, name string) (string, []evidence.Query) {
	p := rule.NewPass(s).For(rule.PodSubject(pod, rule.Terminating))
	text := "the pod has no such finalizer"
	for _, c := range controllersOf(p) {
		if c.Finalizer != name {
			continue
		}
		controllerErrors(p, c)
		switch {
		case c.state == controllerNotFound && c.Known.Name != "":
			text = fmt.Sprintf("it belongs to %s, and no controller for it was found", c.Known.Name)
		case c.state == controllerNotFound:
			text = "no owner was found for it"
		case c.state == controllerUnknown && c.name() == unnamedController:
			text = "no owner was found for it, and not every place could be read"
		default:
			state := map[controllerState]string{controllerUnknown: "could not be seen", controllerDown: "is down", controllerRunning: "is running"}[c.state]
			text = fmt.Sprintf("its owner is %s, which %s", c.name(), state)
		}
	}
	return text, p.Missing()
}
