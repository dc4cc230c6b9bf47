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
	return &Permitted{source: s, podPath: podPath, eventsPath: []string{"api", "v1", "namespaces", namespace, "events"}}, nil
}

// Pod reads whichever pod has the name now, whole and unmasked.
func (p *Permitted) Pod(ctx context.Context) (pod json.RawMessage, err error) {
	err = p.source.do(ctx, request{path: p.podPath, deadline: p.source.deadlines.object}, func(resp reply) (err error) {
		pod, err = readAtMost(resp.body, maxObjectBytes)
		return err
	})
	return pod, asStatus(err)
}

// Delete sends a delete of the pod.
func (p *Permitted) Delete(ctx context.Context, options metav1.DeleteOptions) error {
	return p.write(ctx, request{method: http.MethodDelete, path: p.podPath, bodyType: acceptJSON, deadline: p.source.deadlines.dryRun}, options)
}

// Patch sends a JSON patch of the pod.
func (p *Permitted) Patch(ctx context.Context, patch []map[string]string) error {
	return p.write(ctx, request{method: http.MethodPatch, path: p.podPath, bodyType: string(types.JSONPatchType), deadline: p.source.deadlines.dryRun}, patch)
}

// Record creates an Event about the pod.
func (p *Permitted) Record(ctx context.Context, event *corev1.Event) error {
	return p.write(ctx, request{method: http.MethodPost, path: p.eventsPath, bodyType: acceptJSON, deadline: p.source.deadlines.object}, event)
}

func (p *Permitted) write(ctx context.Context, r request, body any) (err error) {
	if r.body, err = json.Marshal(body); err != nil {
		return err
	}
	// A write that ended in a 5xx may have been applied, so it is not sent again.
	r.proxied = true
	return asStatus(p.source.do(ctx, r, discard))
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
// cannot reach another pod of the same name or another finalizer.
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
