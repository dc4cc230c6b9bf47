package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/framer"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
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

// openWatch opens one stream of changes, which the server ends after some minutes.
func (i *informer) openWatch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	c, err := i.collectionOf(ctx, i.spec.Type, false)
	if err != nil {
		return nil, i.lost(ctx, err)
	}
	resp, err := i.send(ctx, request{
		path: c.path(i.spec.Namespace), accept: acceptObject,
		query: queryOf(map[string]string{
			"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": options.ResourceVersion,
			"timeoutSeconds": strconv.FormatInt(*options.TimeoutSeconds, 10),
			"labelSelector":  i.spec.Labels, "fieldSelector": i.spec.Fields,
		}),
		deadline: within(time.Duration(*options.TimeoutSeconds)*time.Second + time.Minute),
	})
	if err != nil {
		return nil, i.lost(ctx, err)
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, i.lost(ctx, readHTTPError(resp))
	}
	i.pause.Store(0)
	now := dateOf(resp.Header)
	i.handle(evidence.WatchEvent{EventType: evidence.Connected, ServerTime: now})
	stream := &watchDecoder{informer: i, ctx: ctx, collection: c, skew: time.Until(now), frames: framer.NewJSONFramedReader(resp.Body)}
	if stream.protobuf = mediaType(resp) == runtime.ContentTypeProtobuf; stream.protobuf {
		stream.frames = framer.NewLengthDelimitedFrameReader(resp.Body)
	}
	return watch.NewStreamWatcher(stream, apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "")), nil
}

// watchDecoder decodes a watch's stream, in either encoding.
type watchDecoder struct {
	*informer
	ctx        context.Context
	collection collection
	// skew is how far the server's clock is ahead.
	skew     time.Duration
	frames   io.ReadCloser
	protobuf bool
	buffer   [32 << 10]byte
}

func (c *watchDecoder) Close() { c.frames.Close() }

func (c *watchDecoder) Decode() (watch.EventType, runtime.Object, error) {
	kind, object, err := c.next()
	switch {
	case kind == watch.Error:
		// Most often the version is too old, and the reflector lists again.
		c.handle(evidence.WatchEvent{EventType: evidence.Disconnected, Why: "watch interrupted"})
	case errors.Is(err, errUnreadable), errors.Is(err, errTooLarge):
		err = c.lost(c.ctx, err)
	}
	return kind, object, err
}

func (c *watchDecoder) next() (watch.EventType, runtime.Object, error) {
	frame, err := c.frame()
	if err != nil {
		return "", nil, err
	}
	var event metav1.WatchEvent
	if err := (encoded{data: frame, protobuf: c.protobuf}).decode(&event); err != nil {
		return "", nil, err
	}
	kind := watch.EventType(event.Type)
	if kind == watch.Error {
		status := &metav1.Status{}
		return kind, status, decodeObject(event.Object.Raw, status)
	}
	object := c.collection.newObject()
	if err := decodeObject(event.Object.Raw, object); err != nil {
		return "", nil, err
	}
	return kind, c.keepOrStub(normalize(object, c.collection.Type), time.Now().Add(c.skew)), nil
}

func (c *watchDecoder) frame() ([]byte, error) {
	var frame []byte
	for len(frame) <= maxObjectBytes {
		n, err := c.frames.Read(c.buffer[:])
		if frame = append(frame, c.buffer[:n]...); !errors.Is(err, io.ErrShortBuffer) {
			return frame, err
		}
	}
	return nil, errTooLarge
}
