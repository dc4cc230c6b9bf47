package cluster

import (
	"bytes"
	"mime"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	acceptJSON   = runtime.ContentTypeJSON
	acceptObject = runtime.ContentTypeProtobuf + "," + acceptJSON
	// maxObjectBytes is ten times what etcd stores by default.
	maxObjectBytes = 16 << 20
	protobufMagic  = "k8s\x00"
)

// acceptAs asks for objects converted to a kind of meta.k8s.io. A server that
// cannot convert sends them whole, and they decode all the same.
func acceptAs(kind string) string {
	as := ";as=" + kind + ";g=meta.k8s.io;v=v1,"
	return runtime.ContentTypeProtobuf + as + acceptJSON + as + acceptJSON
}

func mediaType(resp *http.Response) string {
	name, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return name
}

// encoded is one object as it came off the wire. Its bytes are valid only until
// the next one is read.
type encoded struct {
	data     []byte
	protobuf bool
}

func (e encoded) decode(into runtime.Object) error {
	if !e.protobuf {
		return decodeJSON(e.data, into)
	}
	message, ok := into.(interface{ Unmarshal([]byte) error })
	if !ok || message.Unmarshal(e.data) != nil {
		return errUnreadable
	}
	return nil
}

func decodeJSON(data []byte, into any) error {
	if json.Unmarshal(data, into) != nil {
		return errUnreadable
	}
	return nil
}

// decodeObject decodes a whole reply in either encoding.
func decodeObject(data []byte, into runtime.Object) error {
	data, protobuf := bytes.CutPrefix(data, []byte(protobufMagic))
	if protobuf {
		var envelope runtime.Unknown
		if envelope.Unmarshal(data) != nil {
			return errUnreadable
		}
		data = envelope.Raw
	}
	return encoded{data, protobuf}.decode(into)
}

func into(object runtime.Object) replyReader {
	return func(resp *http.Response) error {
		data, err := readAtMost(resp.Body, maxObjectBytes)
		if err != nil {
			return err
		}
		return decodeObject(data, object)
	}
}

// normalize makes an object the same whichever way it was encoded, and drops the
// field sets that make up a third of a pod.
func normalize(object evidence.Object, t evidence.Type) evidence.Object {
	object.GetObjectKind().SetGroupVersionKind(t.GVK())
	entries := object.GetManagedFields()
	for i := range entries {
		entries[i].FieldsV1 = evidence.KeptFields(entries[i])
	}
	return object
}
