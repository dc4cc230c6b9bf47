package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	errPodGone    = unknownReason("the pod is gone")
	errPodChanged = unknownReason("the pod changed")
)

var (
	// Webhooks and policies choose their own status code, so only the text shows them.
	admissionRefusal = regexp.MustCompile(`admission webhook "|failed calling webhook "|AdmissionPolicy '|policy '.*' with binding '`)
	notAuthorized    = regexp.MustCompile(`User ".*" cannot `)
)

func (s *Source) tryWrite(ctx context.Context, q evidence.Query) evidence.Answer {
	r, err := dryRunRequest(q)
	if err != nil {
		return unknown(err)
	}
	r.deadline, r.proxied = s.deadlines.dryRun, true
	var pod metav1.PartialObjectMetadata
	if err := s.do(ctx, r, into(&pod)); err != nil {
		return refusedWrite(err)
	}
	return evidence.Answer{State: evidence.Present, DryRun: &evidence.DryRun{Accepted: true, Finalizers: pod.Finalizers}}
}

// podPatch is a strategic merge patch. It removes a finalizer by name, where a
// JSON patch would need its position, and the UID makes it fail on another pod of the same name.
type podPatch struct {
	Metadata struct {
		UID    types.UID `json:"uid"`
		Remove []string  `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	} `json:"metadata"`
}

func dryRunRequest(q evidence.Query) (r request, err error) {
	dryRun := []string{metav1.DryRunAll}
	r = request{method: http.MethodPatch, query: url.Values{"dryRun": dryRun}, bodyType: string(types.StrategicMergePatchType)}
	r.path = pods.path(q.Namespace, q.Name)
	if q.UID == "" {
		return r, unknownReason("the pod's UID is not known")
	}
	var patch podPatch
	patch.Metadata.UID = q.UID
	switch q.Write {
	case evidence.UpdateStatus:
		r.suffix = "/status"
		r.body, err = json.Marshal(patch)
	case evidence.RemoveFinalizer:
		patch.Metadata.Remove = []string{q.Finalizer}
		r.body, err = json.Marshal(patch)
	case evidence.FinalDelete:
		r.method, r.bodyType = http.MethodDelete, acceptJSON
		r.body, err = json.Marshal(metav1.DeleteOptions{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
			// With a body, the server reads this and ignores the query.
			DryRun: dryRun,
			// With any other grace period, a pod that is being deleted skips admission.
			GracePeriodSeconds: new(int64),
			Preconditions:      &metav1.Preconditions{UID: &q.UID},
		})
	default:
		err = unknownReason("unknown write")
	}
	return r, err
}

// refusedWrite tells what admission said from what never got that far.
func refusedWrite(err error) evidence.Answer {
	r := httpErrorIn(err)
	invalid := r.code == http.StatusUnprocessableEntity
	switch {
	case !r.isStatus:
		return unknown(err)
	case admissionRefusal.MatchString(r.message):
	case r.code == http.StatusNotFound:
		return unknown(errPodGone)
	case r.code == http.StatusConflict, invalid && strings.Contains(r.message, "metadata.uid"):
		return unknown(errPodChanged)
	case invalid && strings.Contains(r.message, " is invalid"):
		// The patch is valid, so a mutating webhook made the pod invalid.
	case r.code == http.StatusForbidden && strings.Contains(r.message, " is forbidden: ") && !notAuthorized.MatchString(r.message):
		// One of the server's built-in admission plugins.
	default:
		return unknown(err)
	}
	return evidence.Answer{State: evidence.Present, DryRun: &evidence.DryRun{Code: int32(r.code), Message: r.message}}
}
