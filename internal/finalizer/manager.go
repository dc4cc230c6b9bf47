package finalizer

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fieldSet is the part of a managedFields entry that is about finalizers.
type fieldSet struct {
	Metadata struct {
		Finalizers map[string]struct{} `json:"f:finalizers"`
	} `json:"f:metadata"`
}

func parseFields(set *metav1.FieldsV1) (fields fieldSet, ok bool) {
	if set == nil {
		return fields, false
	}
	data := set.GetRawBytes()
	ok = bytes.Contains(data, []byte(`"f:finalizers"`)) && json.Unmarshal(data, &fields) == nil && fields.Metadata.Finalizers != nil
	return fields, ok
}

// Fields cuts a managedFields set down to what Manager reads. It is nil when the set has no finalizers.
func Fields(set *metav1.FieldsV1) *metav1.FieldsV1 {
	fields, ok := parseFields(set)
	if !ok {
		return nil
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil
	}
	return metav1.NewFieldsV1(string(data))
}

// Manager returns the field manager that added a finalizer to an object, or "".
func Manager(object metav1.Object, name string) string {
	quoted, err := json.Marshal(name)
	if err != nil {
		return ""
	}
	for _, managed := range object.GetManagedFields() {
		fields, ok := parseFields(managed.FieldsV1)
		if _, owns := fields.Metadata.Finalizers["v:"+string(quoted)]; ok && owns {
			return managed.Manager
		}
	}
	return ""
}
