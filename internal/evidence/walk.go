package evidence

import (
	"reflect"
	"strings"
	"sync"
)

// message is a field that holds free text from a controller or a container.
type message struct{ text *string }

// walk calls visit with a pointer to every struct within an object or a slice, and with
// each message. Going by type, not by path, means that a pod template or a
// condition is masked in whichever kind of object holds it.
func walk(o any, visit func(part any)) { walkValue(reflect.ValueOf(o), visit) }

func walkValue(v reflect.Value, visit func(part any)) {
	switch v.Kind() {
	case reflect.Pointer:
		walkValue(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walkValue(v.Index(i), visit)
		}
	case reflect.String:
		if text, ok := v.Addr().Interface().(*string); ok && *text != "" {
			visit(message{text})
		}
	case reflect.Struct:
		visit(v.Addr().Interface())
		for _, i := range fieldsToWalk(v.Type()) {
			walkValue(v.Field(i), visit)
		}
	}
}

var walkedFields sync.Map // reflect.Type to []int

func fieldsToWalk(t reflect.Type) []int {
	if known, ok := walkedFields.Load(t); ok {
		return known.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		field := t.Field(i)
		inner := field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		isMessage := inner.Kind() == reflect.String && strings.HasSuffix(field.Name, "Message")
		if field.IsExported() && (inner.Kind() == reflect.Struct || isMessage) {
			fields = append(fields, i)
		}
	}
	walkedFields.Store(t, fields)
	return fields
}
