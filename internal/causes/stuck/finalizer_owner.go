package stuck

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
)

// FinalizerOwner says in a sentence whose finalizer on a pod it is, and how that
// controller is doing. It also asks for the controller's log, which goes into the backup.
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
			text = fmt.Sprintf("the finalizer belongs to %s, but that controller was not found", c.Known.Name)
		case c.state == controllerNotFound:
			text = "no controller was found for the finalizer"
		case c.state == controllerUnknown && c.name() == unnamedController:
			text = "no controller was found for the finalizer, but the search was incomplete"
		default:
			state := map[controllerState]string{controllerUnknown: "could not be checked", controllerDown: "is down", controllerRunning: "is running"}[c.state]
			text = fmt.Sprintf("the finalizer waits for %s, which %s", c.name(), state)
		}
	}
	return text, p.Missing()
}
