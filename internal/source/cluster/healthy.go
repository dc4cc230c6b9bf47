package cluster

import (
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
)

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
