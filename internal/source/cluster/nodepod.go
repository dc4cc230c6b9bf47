package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/login"
)

const (
	pollInterval = 150 * time.Millisecond
	// partialOutputTime is kept back from a deadline, to read what a slow script has printed.
	partialOutputTime = 2 * time.Second
)

// NodePods runs scripts on nodes, each in a privileged pod that it then removes.
// It is safe for concurrent use.
type NodePods struct {
	source *Source
	image  string

	removals sync.WaitGroup
	mu       sync.Mutex
	closed   bool
	left     []error
}

// NodePods returns a runner whose pods go in Options.NodePodNamespace. It must be closed.
func (s *Source) NodePods(image string) *NodePods { return &NodePods{source: s, image: image} }

// Run copies a script's output to out. Its error is fit to be an answer's Why.
func (n *NodePods) Run(ctx context.Context, node, script string, out io.Writer) error {
	s := n.source
	// A user who may not read nodes can still try the pod.
	if found := s.get(ctx, nodes, "", node); found.State == evidence.Absent {
		return unknownReason("the Node object no longer exists; " + captureAlternatives)
	} else if found.State == evidence.Present {
		if err := checkCapturable(found.Objects[0].(*corev1.Node)); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return unknownReason(reasonOf(ctx.Err()))
	}

	pod := nodePodFor(node, s.NodePodNamespace, n.image, script)
	created, done := &pendingCreate{settled: make(chan struct{})}, make(chan struct{})
	defer close(done)
	// Neither the create nor the delete is cancelled with the run: only a create
	// whose outcome is known can be undone for certain.
	lasting := context.WithoutCancel(ctx)
	if !n.track(func() error { <-done; return s.removeNodePod(lasting, pod, created) }) {
		return unknownReason(evidence.Interrupted)
	}
	go func() {
		defer close(created.settled)
		created.err = s.do(lasting, request{method: http.MethodPost, path: pods.path(pod.Namespace), body: pod, deadline: s.deadlines.object, proxied: true}, discard)
	}()
	select {
	case <-created.settled:
	case <-ctx.Done():
		return refusedNodePod(ctx.Err(), pod.Namespace)
	}
	if created.err != nil {
		return refusedNodePod(created.err, pod.Namespace)
	}
	if err := n.await(ctx, pod); err != nil {
		return err
	}
	return s.copyLog(ctx, pod, out)
}

// track runs a removal in the background. It refuses once nobody would wait for it.
func (n *NodePods) track(remove func() error) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.closed {
		n.removals.Go(func() {
			err := remove()
			n.mu.Lock()
			defer n.mu.Unlock()
			n.left = append(n.left, err)
		})
	}
	return !n.closed
}

// Close waits until every pod is gone. Its error names those that may not be.
func (n *NodePods) Close() error {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	n.removals.Wait()
	return errors.Join(n.left...)
}

// await returns nil once the pod has a log worth reading. It polls, since a
// watch would need one more permission.
func (n *NodePods) await(ctx context.Context, pod *corev1.Pod) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) > 2*partialOutputTime {
		var cancel context.CancelFunc
		ctx, cancel = login.WithTimeout(ctx, time.Until(deadline)-partialOutputTime)
		defer cancel()
	}
	for started := false; ; {
		switch found := n.source.get(ctx, pods, pod.Namespace, pod.Name); {
		case found.State == evidence.Present:
			var ended bool
			var err error
			if started, ended, err = podProgress(found.Objects[0].(*corev1.Pod), n.image); ended || err != nil {
				return err
			}
		case found.State == evidence.Absent:
			return unknownReason("something deleted the capture pod; " + captureAlternatives)
		case found.Why == evidence.Forbidden:
			return unknownReasonf("you are not allowed to get pods in namespace %s; choose another namespace with --node-namespace", pod.Namespace)
		}
		if !sleep(ctx, pollInterval) {
			if started {
				return nil
			}
			return unknownReason("the capture pod did not start in time; " + captureAlternatives)
		}
	}
}

func (s *Source) copyLog(ctx context.Context, pod *corev1.Pod, out io.Writer) error {
	r := request{path: pods.path(pod.Namespace, pod.Name, "log"), query: url.Values{"container": {nodePodContainer}}, accept: acceptJSON + ",*/*", deadline: s.deadlines.list, proxied: true}
	err := s.do(ctx, r, func(resp *http.Response) error {
		_, err := io.Copy(out, resp.Body)
		return err
	})
	if err != nil {
		return unknownReasonf("the capture pod's log could not be read (%s); %s", reasonOf(err), captureAlternatives)
	}
	return nil
}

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
