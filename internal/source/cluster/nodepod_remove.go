package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// deleteNow does not wait for the kubelet, which may be what is broken. The pod
// has no volume and no replacement of the same name, so nothing can be harmed.
const deleteNow = `{"apiVersion":"v1","kind":"DeleteOptions","gracePeriodSeconds":0}`

// pendingCreate is a create that may still be on its way.
type pendingCreate struct {
	settled chan struct{}
	// err may be read once settled is closed.
	err error
}

// outcome reports whether the create is known to have made a pod, or known not to have.
func (c *pendingCreate) outcome() (made, refused bool) {
	select {
	case <-c.settled:
		r := httpErrorIn(c.err)
		return c.err == nil, r.code != 0 && r.code < http.StatusInternalServerError || admissionRefusal.MatchString(r.message)
	default:
		return false, false
	}
}

// removeNodePod returns nil once the pod is gone from the API, or was never there.
func (s *Source) removeNodePod(ctx context.Context, pod *corev1.Pod, created *pendingCreate) error {
	ctx, cancel := context.WithTimeout(ctx, s.deadlines.object.total)
	defer cancel()
	// Most creates settle at once, and one that is refused needs no delete.
	select {
	case <-created.settled:
	case <-time.After(refusalWait):
	}
	remove := request{method: http.MethodDelete, path: pods.path(pod.Namespace, pod.Name), body: json.RawMessage(deleteNow), deadline: s.deadlines.aggregated}
	trouble := evidence.TimedOut
	for existed := false; ctx.Err() == nil; {
		// This is read first: a delete that overtook the create proves nothing.
		made, refused := created.outcome()
		if refused {
			return nil
		}
		err := s.do(ctx, remove, discard)
		existed = existed || made || err == nil
		switch {
		case notFound(err) && existed:
			return nil
		case notFound(err):
			trouble = "its creation was never confirmed"
		case err == nil && s.get(ctx, pods, pod.Namespace, pod.Name).State == evidence.Absent:
			return nil
		case err == nil:
			trouble = "a finalizer blocks its deletion"
		case httpErrorIn(err).code == http.StatusForbidden:
			return s.leftBehind(pod, reasonOf(err))
		case ctx.Err() == nil:
			trouble = reasonOf(err)
		}
		sleep(ctx, 2*pollInterval)
	}
	return s.leftBehind(pod, trouble)
}

func (s *Source) leftBehind(pod *corev1.Pod, trouble string) error {
	return fmt.Errorf("the privileged pod %s may still exist (%s); remove it with `%s`", pod.Name, trouble, s.Connection.Kubectl("", "delete", "pod", "-n", pod.Namespace, pod.Name))
}
