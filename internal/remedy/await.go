package remedy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/report"
)

const pollInterval = 500 * time.Millisecond

// await reads the pod until the write shows, since an accepted write may have
// been undone by a mutating webhook.
func (r *Review) await(ctx context.Context, api *cluster.Permitted) {
	result, state := r.Result, "the pod could not be read"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		_, pod, err := readPod(ctx, api)
		switch {
		case apierrors.IsNotFound(err):
			state, result.HeldBy = "the pod is gone", nil
			return true, nil
		case err == nil && pod.UID != r.decision.Pod.UID:
			state, result.HeldBy = "the pod is gone, and a new pod has the same name", nil
			return true, nil
		case err == nil:
			state, result.HeldBy = "the pod still exists", pod.Finalizers
			if len(pod.Finalizers) > 0 {
				state += ", blocked by " + strings.Join(pod.Finalizers, ", ")
			}
			return r.tookEffect(pod), nil
		case ctx.Err() == nil:
			state = "the pod could not be read: " + err.Error()
		}
		return false, nil
	})
	look := report.Step{Text: "See what blocks the pod now:", Command: r.command(), Warning: r.snapshot.Scope.Caution()}
	switch {
	case errors.Is(err, context.Canceled):
		result.Summary, result.Next = "the API server accepted the change; when the wait was interrupted, "+state, []report.Step{look}
	case err != nil:
		result.Outcome, result.Summary, result.Next = report.TimedOut, "the API server accepted the change, but "+state, []report.Step{look}
	case len(result.HeldBy) == 0:
		result.Outcome, result.Summary = report.Released, state
	default:
		done := "the grace period is now zero"
		if result.Action == report.RemoveFinalizer {
			done = result.Finalizer + " was removed"
		}
		args := []string{"release", "--finalizer", result.HeldBy[0]}
		// The clean-up was confirmed for one finalizer only. The confirmation about the node still holds.
		if slices.Contains(result.Confirmed, string(gate.NodeFenced)) {
			args = append(args, "--confirm", string(gate.NodeFenced))
		}
		result.Outcome, result.Summary = report.Released, done+"; "+state
		result.Next = []report.Step{{Text: "If the finalizer's controller does not remove it:", Command: r.command(args...), Warning: r.snapshot.Scope.Caution()}}
	}
}

// tookEffect reports whether the write did its part, and other finalizers keep the pod.
func (r *Review) tookEffect(pod *metav1.PartialObjectMetadata) bool {
	if len(pod.Finalizers) == 0 {
		return false
	}
	if r.Result.Action == report.ForceDelete {
		return ptr.Equal(pod.DeletionGracePeriodSeconds, new(int64))
	}
	// The API lets a list hold the same entry twice.
	entries := func(list []string) int {
		return len(slices.DeleteFunc(slices.Clone(list), func(name string) bool { return name != r.Result.Finalizer }))
	}
	return entries(pod.Finalizers) < entries(r.decision.Pod.Finalizers)
}

// command runs this tool again on the pod, in the same cluster and as the same user.
func (r *Review) command(args ...string) string {
	return r.snapshot.Scope.Podcause(r.Result.Pod.Namespace, "pod/"+r.Result.Pod.Name, args...)
}
