package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/gate"
)

// Permitted reaches the one pod that a permit names. When the API server itself
// refuses a request, the error is an *apierrors.StatusError.
type Permitted struct {
	source              *Source
	permit              *gate.Permit
	podPath, eventsPath []string
}

// Permit opens the guard to the write that p allows, and to an Event about it.
func (s *Source) Permit(p *gate.Permit) (*Permitted, error) {
	namespace, name, uid := p.Pod()
	podPath := pods.path(namespace, name)
	if !validPath(podPath) || uid == "" {
		return nil, errors.New("the permit names no pod")
	}
	s.guard.permit.Store(p)
	return &Permitted{source: s, permit: p, podPath: podPath, eventsPath: []string{"api", "v1", "namespaces", namespace, "events"}}, nil
}

// Pod reads whichever pod has the name now, whole and unmasked.
func (p *Permitted) Pod(ctx context.Context) (pod json.RawMessage, err error) {
	err = p.source.do(ctx, request{path: p.podPath, deadline: p.source.deadlines.object}, func(resp *http.Response) (err error) {
		pod, err = readAtMost(resp.Body, maxObjectBytes)
		return err
	})
	return pod, asStatus(err)
}

// Write sends the force delete or the finalizer's removal that the permit allows.
func (p *Permitted) Write(ctx context.Context) error {
	_, _, uid := p.permit.Pod()
	// A write that ended in a 5xx may have been applied, so proxied keeps it from being sent again.
	r := request{method: http.MethodDelete, path: p.podPath, body: forceDelete(uid), deadline: p.source.deadlines.dryRun, proxied: true}
	if finalizer, index := p.permit.Finalizer(); finalizer != "" {
		entry := "/metadata/finalizers/" + strconv.Itoa(index)
		r.method, r.patchType = http.MethodPatch, types.JSONPatchType
		r.body = []map[string]string{
			{"op": "test", "path": "/metadata/uid", "value": string(uid)},
			{"op": "test", "path": entry, "value": finalizer},
			{"op": "remove", "path": entry},
		}
	}
	return asStatus(p.source.do(ctx, r, discard))
}

// Record creates an Event about the pod.
func (p *Permitted) Record(ctx context.Context, event *corev1.Event) error {
	r := request{method: http.MethodPost, path: p.eventsPath, body: event, deadline: p.source.deadlines.object, proxied: true}
	return asStatus(p.source.do(ctx, r, discard))
}

// forceDelete deletes with no grace period, and fails on another pod of the same name.
func forceDelete(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{
		TypeMeta:           metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		GracePeriodSeconds: new(int64),
		Preconditions:      &metav1.Preconditions{UID: &uid},
	}
}

func asStatus(err error) error {
	switch r := httpErrorIn(err); {
	case err == nil:
		return nil
	case r.isStatus:
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: int32(r.code), Message: r.message}}
	}
	return unknownReason(reasonOf(err))
}

// permits passes the write that p allows only with its preconditions, so that it
// cannot reach another pod of the same name or another finalizer. It shares no code with
// Write, so that a mistake there is caught here.
func permits(p *gate.Permit, req *http.Request) bool {
	if p == nil || req.URL.RawQuery != "" {
		return false
	}
	namespace, name, uid := p.Pod()
	finalizer, index := p.Finalizer()
	at := func(rest string) bool {
		return strings.HasSuffix(req.URL.Path, fmt.Sprintf("/api/v1/namespaces/%s/%s", namespace, rest))
	}
	switch req.Method {
	case http.MethodPost:
		var event corev1.Event
		return at("events") && peekBody(req, &event) && event.InvolvedObject.UID == uid
	case http.MethodDelete:
		var options metav1.DeleteOptions
		return finalizer == "" && at("pods/"+name) && peekBody(req, &options) &&
			options.Preconditions != nil && reflect.DeepEqual(options.Preconditions.UID, &uid)
	case http.MethodPatch:
		var patch []map[string]string
		entry := "/metadata/finalizers/" + strconv.Itoa(index)
		return finalizer != "" && at("pods/"+name) && peekBody(req, &patch) && reflect.DeepEqual(patch, []map[string]string{
			{"op": "test", "path": "/metadata/uid", "value": string(uid)},
			{"op": "test", "path": entry, "value": finalizer},
			{"op": "remove", "path": entry},
		})
	}
	return false
}
