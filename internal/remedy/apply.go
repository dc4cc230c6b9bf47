package remedy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/source/cluster"
	"github.com/podcause/podcause/report"
)

// The reasons for a refusal when the pod is no longer the one that was checked.
const (
	Gone     = "the pod is already gone"
	replaced = "the pod that was checked is gone, and a new pod has the same name"
	changed  = "the pod or its finalizers changed after the checks; run this command again"
)

// Options are the choices that do not bear on safety.
type Options struct {
	BackupDir string
	Who       Who
	Wait      bool
}

// Apply stores the backup, makes the write, and puts what happened in r.Result.
// An error says whether anything may have changed.
func (r *Review) Apply(ctx context.Context, source *cluster.Source, o Options) error {
	if !r.Allowed() || r.decision.Permit == nil {
		return errors.New("the release was refused")
	}
	api, err := source.Permit(r.decision.Permit)
	if err != nil {
		return err
	}
	if err := r.backUp(ctx, api, o); err != nil || !r.Allowed() {
		return cmp.Or(ctx.Err(), err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// Ctrl-C does not abandon a write that is on its way: its result would be unknown.
	writing := context.WithoutCancel(ctx)
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		writing, cancel = context.WithDeadline(writing, deadline)
		defer cancel()
	}
	if err := api.Write(writing); err != nil {
		return r.handleWriteError(err)
	}
	r.Result.Outcome, r.Result.Summary = report.Written, "the API server accepted the change; podcause did not wait for the result"
	if err := api.Record(writing, r.event(o.Who, source.Now())); err != nil {
		r.Result.EventError = err.Error()
	}
	if o.Wait {
		r.await(ctx, api)
	}
	return nil
}

func (r *Review) backUp(ctx context.Context, api *cluster.Permitted, o Options) error {
	raw, pod, err := readPod(ctx, api)
	switch {
	case apierrors.IsNotFound(err):
		r.Refuse(Gone)
		return nil
	case err != nil:
		return fmt.Errorf("cannot read the pod for its backup: %w\nNothing was changed", err)
	case pod.UID != r.decision.Pod.UID:
		r.Refuse(replaced)
		return nil
	}
	at := time.Now().UTC().Truncate(time.Second)
	data, err := r.encodeBackup(raw, o.Who, at)
	if err == nil {
		r.Result.Backup, err = store(o.BackupDir, backupPattern(r.Result.Pod.Ref, at), data)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot save the backup in %s: %w\nNothing was changed; choose another directory with --backup-dir", o.BackupDir, err)
	}
	return nil
}

func readPod(ctx context.Context, api *cluster.Permitted) (json.RawMessage, *metav1.PartialObjectMetadata, error) {
	raw, err := api.Pod(ctx)
	if err != nil {
		return nil, nil, err
	}
	var pod metav1.PartialObjectMetadata
	if json.Unmarshal(raw, &pod) != nil || pod.UID == "" {
		return nil, nil, errors.New("unreadable reply")
	}
	return raw, &pod, nil
}

// handleWriteError turns a failed precondition into a refusal, and the rest into errors.
func (r *Review) handleWriteError(err error) error {
	var code int32
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code = status.ErrStatus.Code
	}
	verb, text := "delete", err.Error()
	if r.Result.Action == report.RemoveFinalizer {
		verb = "patch"
	}
	pod := r.Result.Pod
	switch {
	// Webhooks and policies choose their own status code, so only the text shows them.
	case strings.Contains(text, `webhook "`) || strings.Contains(text, "AdmissionPolicy '"):
		return fmt.Errorf("an admission webhook or policy refused the %s of pod %s/%s: %w\nNothing was changed", verb, pod.Namespace, pod.Name, err)
	case code == http.StatusNotFound:
		r.Refuse(Gone)
	case code == http.StatusConflict && r.Result.Action != report.RemoveFinalizer:
		r.Refuse(replaced)
	// A failed test in a patch names neither the operation nor a field.
	case code == http.StatusConflict, code == http.StatusUnprocessableEntity && !strings.Contains(text, " is invalid"):
		r.Refuse(changed)
	case code == http.StatusForbidden:
		return fmt.Errorf("the %s is forbidden: %w\nNothing was changed; run this command as a user who is allowed to %s pods in %s", verb, err, verb, pod.Namespace)
	case code != 0 && code < http.StatusInternalServerError:
		return fmt.Errorf("the API server refused the %s of pod %s/%s: %w\nNothing was changed", verb, pod.Namespace, pod.Name, err)
	default:
		look := strings.TrimSpace("`" + r.command() + "`\n" + r.snapshot.Scope.Caution())
		return fmt.Errorf("the %s may or may not have been applied: %w\nThe backup is %s; check the pod with %s", verb, err, r.Result.Backup, look)
	}
	return nil
}

func (r *Review) event(who Who, now time.Time) *corev1.Event {
	pod := r.decision.Pod
	reason, message := "ForceDeleted", "Force-deleted"
	if r.Result.Action == report.RemoveFinalizer {
		reason, message = "FinalizerRemoved", "Finalizer "+r.Result.Finalizer+" removed"
	}
	message += " with kubectl podcause release, by " + cmp.Or(who.LocalUser, who.KubeconfigUser, "an unnamed user")
	if len(r.Result.Confirmed) > 0 {
		message += ", who confirmed " + strings.Join(r.Result.Confirmed, " and ")
	}
	return &corev1.Event{
		TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: "podcause-release-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, Source: corev1.EventSource{Component: "podcause"},
		Count: 1, FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now),
	}
}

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
