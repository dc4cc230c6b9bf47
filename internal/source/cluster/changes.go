package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/framer"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/podcause/podcause/internal/evidence"
)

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
