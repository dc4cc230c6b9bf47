package cluster

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/podcause/podcause/internal/evidence"
)

// A server that is starting refuses everyone for a moment, and a role seldom changes.
// So the pause after a refusal starts short and grows long.
const firstPause, longestPause = time.Second, 5 * time.Minute

// Inform runs an informer: client-go's reflector, over this source's streaming
// list and its guarded transport. It keeps nothing itself, and hands on a mere
// name for each object that is not wanted, so that memory follows the broken ones.
func (s *Source) Inform(ctx context.Context, spec evidence.WatchSpec, handle func(evidence.WatchEvent)) {
	i := &informer{Source: s.NewSession(), spec: spec, handle: func(n evidence.WatchEvent) {
		n.Type = spec.Type
		handle(n)
	}}
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: i.listAll, WatchFuncWithContext: i.openWatch}, i)
	cache.NewReflectorWithOptions(source, nil, forwardingStore{i}, cache.ReflectorOptions{
		Name: spec.Kind,
		// The default reaches a minute, for which a restarted server would go unwatched.
		Backoff: &wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 8 * time.Second},
	}).RunWithContext(ctx)
}

type informer struct {
	*Source
	spec   evidence.WatchSpec
	handle func(evidence.WatchEvent)
	// pause is the last one after a refusal, or zero after a success.
	pause atomic.Int64
}

// IsWatchListSemanticsUnSupported keeps to the plain list, which is compressed
// and whose healthy pods need no decoding.
func (i *informer) IsWatchListSemanticsUnSupported() bool { return true }

// listAll returns the whole list, in which most objects are stubs.
func (i *informer) listAll(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	c, err := i.collectionOf(ctx, i.spec.Type, false)
	if err != nil {
		return nil, i.lost(ctx, err)
	}
	var got listResult
	if i.spec.OnlyNew {
		got.version, err = i.presentVersion(ctx, c)
	} else {
		got, err = i.list(ctx, listRequest{
			collection: c, namespace: i.spec.Namespace, labels: i.spec.Labels, fields: i.spec.Fields,
			cached: options.ResourceVersion != "", notBefore: options.ResourceVersion,
			decode: func(item encoded, now time.Time) (evidence.Object, error) {
				if c == pods && item.protobuf && clearlyHealthy(item.data) {
					return stubOfPod(item.data)
				}
				object, err := c.decodeItem(item)
				if err != nil {
					return nil, err
				}
				return i.keepOrStub(object, now), nil
			},
		})
	}
	if err != nil {
		return nil, i.lost(ctx, err)
	}
	list := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: got.version}}
	for _, object := range got.objects {
		list.Items = append(list.Items, object)
	}
	return list, nil
}

// presentVersion reads a page of one, for the sake of its resourceVersion.
func (i *informer) presentVersion(ctx context.Context, c collection) (version string, err error) {
	r := request{path: c.path(i.spec.Namespace), query: url.Values{"limit": {"1"}}, accept: acceptObject, deadline: i.deadlines.list}
	err = i.do(ctx, r, func(resp *http.Response) error {
		meta, err := streamList(resp.Body, func(encoded) error { return nil })
		version = meta.ResourceVersion
		return err
	})
	return version, err
}

// lost tells of a failure, and returns it.
func (i *informer) lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	i.handle(evidence.WatchEvent{EventType: evidence.Disconnected, Why: reasonOf(err)})
	if httpErrorIn(err).code == http.StatusForbidden {
		pause := min(max(2*time.Duration(i.pause.Load()), firstPause), longestPause)
		i.pause.Store(int64(pause))
		sleep(ctx, pause)
	}
	return err
}

// stub stands for an object that is not wanted.
type stub = metav1.PartialObjectMetadata

func (i *informer) keepOrStub(object evidence.Object, now time.Time) evidence.Object {
	if i.spec.Keep(object, now) {
		return object
	}
	return &stub{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}}
}

func stubOfPod(pod []byte) (evidence.Object, error) {
	metadata, err := wireField(pod, podMetadata)
	name, nameErr := wireField(metadata, metaName)
	namespace, namespaceErr := wireField(metadata, metaNamespace)
	return &stub{ObjectMeta: metav1.ObjectMeta{Namespace: string(namespace), Name: string(name)}}, cmp.Or(err, nameErr, namespaceErr)
}

// forwardingStore is a reflector's store that turns each call into a WatchEvent.
type forwardingStore struct{ *informer }

func objectState(item any) evidence.ObjectState {
	object := item.(evidence.Object)
	s := evidence.ObjectState{Namespace: object.GetNamespace(), Name: object.GetName()}
	if _, unwanted := object.(*stub); !unwanted {
		s.Object = object
	}
	return s
}

func (r forwardingStore) Add(item any) error {
	r.handle(evidence.WatchEvent{EventType: evidence.Changed, Objects: []evidence.ObjectState{objectState(item)}})
	return nil
}

func (r forwardingStore) Update(item any) error {
	if r.spec.OnlyNew {
		return nil
	}
	return r.Add(item)
}

func (r forwardingStore) Delete(item any) error {
	if s := objectState(item); !r.spec.OnlyNew {
		r.handle(evidence.WatchEvent{EventType: evidence.Changed, Objects: []evidence.ObjectState{{Namespace: s.Namespace, Name: s.Name, Deleted: true}}})
	}
	return nil
}

func (r forwardingStore) Replace(items []any, _ string) error {
	all := make([]evidence.ObjectState, len(items))
	for n, item := range items {
		all[n] = objectState(item)
	}
	r.handle(evidence.WatchEvent{EventType: evidence.Listed, Objects: all})
	return nil
}

func (forwardingStore) Resync() error { return nil }
