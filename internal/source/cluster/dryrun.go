package cluster

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
)

var (
	// Webhooks and policies choose their own status code, so only the text shows them.
	admissionRefusal = regexp.MustCompile(`admission webhook "|failed calling webhook "|AdmissionPolicy '|policy '.*' with binding '`)
	notAuthorized    = regexp.MustCompile(`User ".*" cannot `)
)

func (s *Source) tryWrite(ctx context.Context, q evidence.Query) evidence.Answer {
	if q.UID == "" {
		return unknown(unknownReason("the pod's UID is not known"))
	}
	var patch podPatch
	patch.Metadata.UID = q.UID
	dryRun := []string{metav1.DryRunAll}
	r := request{
		method: http.MethodPatch, path: pods.path(q.Namespace, q.Name), query: url.Values{"dryRun": dryRun},
		body: &patch, patchType: types.StrategicMergePatchType, deadline: s.deadlines.dryRun, proxied: true,
	}
	switch q.Write {
	case evidence.UpdateStatus:
		r.suffix = "/status"
	case evidence.RemoveFinalizer:
		patch.Metadata.Remove = []string{q.Finalizer}
	case evidence.FinalDelete:
		// With any other grace period, a pod that is being deleted skips admission.
		options := forceDelete(q.UID)
		// With a body, the server reads this and ignores the query.
		options.DryRun = dryRun
		r.method, r.body, r.patchType = http.MethodDelete, options, ""
	default:
		return unknown(unknownReason("unknown write"))
	}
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

// refusedWrite tells what admission said from what never got that far.
func refusedWrite(err error) evidence.Answer {
	r := httpErrorIn(err)
	invalid := r.code == http.StatusUnprocessableEntity
	switch {
	case !r.isStatus:
		return unknown(err)
	case admissionRefusal.MatchString(r.message):
	case r.code == http.StatusNotFound:
		return unknown(unknownReason("the pod is gone"))
	case r.code == http.StatusConflict, invalid && strings.Contains(r.message, "metadata.uid"):
		return unknown(unknownReason("the pod changed"))
	case invalid && strings.Contains(r.message, " is invalid"):
		// The patch is valid, so a mutating webhook made the pod invalid.
	case r.code == http.StatusForbidden && strings.Contains(r.message, " is forbidden: ") && !notAuthorized.MatchString(r.message):
		// One of the server's built-in admission plugins.
	default:
		return unknown(err)
	}
	return evidence.Answer{State: evidence.Present, DryRun: &evidence.DryRun{Code: int32(r.code), Message: r.message}}
}

const accessReviewPath = "/apis/authorization.k8s.io/v1/subjectaccessreviews"

func (s *Source) mayPatch(ctx context.Context, q evidence.Query) evidence.Answer {
	for _, verb := range []string{"patch", "update"} {
		review := authorizationv1.SubjectAccessReview{
			TypeMeta: metav1.TypeMeta{APIVersion: authorizationv1.SchemeGroupVersion.String(), Kind: "SubjectAccessReview"},
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User:   q.User,
				Groups: groupsOf(q.User),
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: verb, Version: "v1", Resource: pods.plural, Namespace: q.Namespace, Name: q.Name,
				},
			},
		}
		if err := s.do(ctx, request{method: http.MethodPost, suffix: accessReviewPath, body: review, deadline: s.deadlines.object}, into(&review)); err != nil {
			return unknown(err)
		}
		if review.Status.Allowed {
			return evidence.Answer{State: evidence.Present, Allowed: true}
		}
	}
	return evidence.Answer{State: evidence.Present}
}

// groupsOf supplies the groups that authentication would add, and a review does not.
func groupsOf(user string) []string {
	groups := []string{"system:authenticated"}
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok {
		namespace, _, _ := strings.Cut(account, ":")
		groups = append(groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}
	return groups
}
