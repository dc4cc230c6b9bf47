package cluster

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
)

// Field numbers in Pod and ObjectMeta.
const (
	podMetadata           = 1
	podStatus             = 3
	metaName              = 1
	metaNamespace         = 3
	metaDeletionTimestamp = 9
)

func (s *Source) scan(ctx context.Context, q evidence.Query) evidence.Answer {
	var partial corev1.Pod
	got, err := s.list(ctx, listRequest{
		collection: pods, namespace: q.Namespace, labels: q.Labels, fields: q.Fields, cached: true,
		decode: func(item encoded, now time.Time) (evidence.Object, error) {
			if item.protobuf && clearlyHealthy(item.data) {
				return nil, nil
			}
			partial = corev1.Pod{}
			if err := decodeStatusOnly(item, &partial); err != nil || !podstate.Suspect(&partial, now) {
				return nil, err
			}
			pod := &corev1.Pod{}
			return pod, item.decode(pod)
		},
	})
	if notFound(err) {
		// Every cluster serves pods, and an Absent scan would read as a healthy one.
		err = unknownReason("not a Kubernetes API")
	}
	answer := listAnswer(got.objects, err)
	answer.Scanned, answer.Owned = got.seen, true
	return answer
}

// decodeStatusOnly decodes only what podstate.Suspect reads. Nearly every pod is then
// thrown away, and its spec would have been most of the work.
func decodeStatusOnly(item encoded, pod *corev1.Pod) error {
	if !item.protobuf {
		var partial struct {
			Metadata struct {
				DeletionTimestamp *metav1.Time `json:"deletionTimestamp"`
			} `json:"metadata"`
			Status corev1.PodStatus `json:"status"`
		}
		err := decodeJSON(item.data, &partial)
		pod.DeletionTimestamp, pod.Status = partial.Metadata.DeletionTimestamp, partial.Status
		return err
	}
	metadata, metadataErr := wireField(item.data, podMetadata)
	deleted, deletedErr := wireField(metadata, metaDeletionTimestamp)
	status, statusErr := wireField(item.data, podStatus)
	if cmp.Or(metadataErr, deletedErr, statusErr, pod.Status.Unmarshal(status)) != nil {
		return errUnreadable
	}
	if deleted != nil {
		pod.DeletionTimestamp = &metav1.Time{}
		if pod.DeletionTimestamp.Unmarshal(deleted) != nil {
			return errUnreadable
		}
	}
	return nil
}

// troubled streams a type from the watch cache, and keeps only what may be in trouble.
func (s *Source) troubled(ctx context.Context, q evidence.Query) evidence.Answer {
	c, err := s.collectionOf(ctx, q.Type, false)
	if err != nil {
		return failed(err)
	}
	got, err := s.list(ctx, listRequest{
		collection: c, namespace: q.Namespace, labels: q.Labels, cached: true,
		keep: func(object evidence.Object) bool { return podstate.Troubled(object) },
	})
	return listAnswer(got.objects, err)
}

// Field numbers in PodStatus and the messages inside it.
const (
	statusPhase           = 1
	statusConditions      = 2
	statusContainers      = 8
	statusInitContainers  = 10
	conditionType         = 1
	conditionStatus       = 2
	containerState        = 2
	containerRestartCount = 5
	stateWaiting          = 1
	stateTerminated       = 3
)

// clearlyHealthy recognises, without decoding or allocating, the pod that nearly
// every pod is: running, Ready, and hardly restarted. It is never true of one for
// which podstate.Suspect holds.
func clearlyHealthy(pod []byte) bool {
	var running, ready, mayEnd bool
	container := func(field protowire.Number, value []byte, number uint64) bool {
		if field == containerState {
			return allFields(value, func(field protowire.Number, _ []byte, _ uint64) bool {
				return field != stateWaiting && (mayEnd || field != stateTerminated)
			})
		}
		return field != containerRestartCount || number < 2
	}
	status := func(field protowire.Number, value []byte, _ uint64) bool {
		switch field {
		case statusPhase:
			running = string(value) == string(corev1.PodRunning)
		case statusConditions:
			kind, _ := wireField(value, conditionType)
			if string(kind) == string(corev1.PodReady) {
				holds, _ := wireField(value, conditionStatus)
				ready = string(holds) == string(corev1.ConditionTrue)
				return ready
			}
		case statusContainers, statusInitContainers:
			mayEnd = field == statusInitContainers
			return allFields(value, container)
		}
		return true
	}
	return allFields(pod, func(field protowire.Number, value []byte, _ uint64) bool {
		switch field {
		case podMetadata:
			return allFields(value, func(field protowire.Number, _ []byte, _ uint64) bool { return field != metaDeletionTimestamp })
		case podStatus:
			return allFields(value, status)
		}
		return true
	}) && running && ready
}

// allFields reports whether a message is well formed, and each of its fields passes a test.
func allFields(message []byte, test func(field protowire.Number, value []byte, number uint64) bool) bool {
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeTag(message)
		if size < 0 {
			return false
		}
		message = message[size:]
		var (
			value  []byte
			number uint64
		)
		switch kind {
		case protowire.BytesType:
			value, size = protowire.ConsumeBytes(message)
		case protowire.VarintType:
			number, size = protowire.ConsumeVarint(message)
		default:
			size = protowire.ConsumeFieldValue(field, kind, message)
		}
		if size < 0 || !test(field, value, number) {
			return false
		}
		message = message[size:]
	}
	return true
}

// wireField returns an embedded message, or nil if it is not set.
func wireField(message []byte, want protowire.Number) (found []byte, err error) {
	wellFormed := allFields(message, func(field protowire.Number, value []byte, _ uint64) bool {
		if field == want {
			found = value
		}
		return found == nil
	})
	if !wellFormed && found == nil {
		return nil, errUnreadable
	}
	return found, nil
}
