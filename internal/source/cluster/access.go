package cluster

import (
	"context"
	"net/http"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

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
