package cluster

import (
	"cmp"
	"context"
	"time"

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
