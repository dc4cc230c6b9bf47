package objects

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/podcause/podcause/internal/evidence"
)

// maxWaitingBytes bounds the items whose type is not known until their list ends.
const maxWaitingBytes = 64 << 20

// valueBytes is what a waiting item takes beside its text.
const valueBytes = 200

// List describes a list or an array that was read to its end.
type List struct {
	// Declared is the type that the list's kind names. The API's lists have one, and kubectl get's do not.
	Declared evidence.Type
	// Type and Namespace are those of the first item.
	Type      evidence.Type
	Namespace string
	// Mixed is set when the items differ in either.
	Mixed bool
	// Partial is set when the list has more items than were given.
	Partial bool
}

// Only reports whether the list is complete, and has nothing but one type in one namespace.
func (l List) Only(t evidence.Type, namespace string) bool {
	return !l.Partial && !l.Mixed && cmp.Or(l.Declared, t) == t && (l.Type.Kind == "" || l.Type == t && l.Namespace == namespace)
}

// list is a list that is being read.
type list struct {
	List
	line int
	// cut is set when a YAML list ends early.
	cut          bool
	waiting      []value
	waitingBytes int
}

func (l *list) wait(v value) error {
	l.waiting = append(l.waiting, v)
	if l.waitingBytes += len(v.json) + valueBytes; l.waitingBytes > maxWaitingBytes {
		return errorAt(v.line, "more than %d MiB of items have no kind, which is the limit", maxWaitingBytes>>20)
	}
	return nil
}

// inlineList reads a list whose items were not cut out: there are none, or they are YAML in brackets.
func (r *reader) inlineList(v value, h header) error {
	var inline struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := v.decode(&inline); err != nil {
		return err
	}
	l := &list{line: v.line, List: List{Declared: h.itemType()}}
	for _, item := range inline.Items {
		inner := value{json: item, line: v.line, damage: v.damage}
		if h, _ := inner.header(); h.isList() {
			return errorAt(v.line, "expected objects in this list, and found another list")
		}
		if err := r.value(inner, l, nil); err != nil {
			return err
		}
	}
	return r.closeList(l, h)
}

func (r *reader) closeList(l *list, h header) error {
	if len(r.Lists) >= maxLists {
		return errorAt(l.line, "there are more than %d lists, which is the limit", maxLists)
	}
	l.Declared = h.itemType()
	for _, v := range l.waiting {
		if l.Declared.Kind == "" {
			r.skip(v, l)
		} else if err := r.object(v, l.Declared, l); err != nil {
			return err
		}
	}
	if l.cut || h.Metadata.Continue != "" {
		why, t := "the list is one page of a longer list", cmp.Or(l.Type, l.Declared, r.Hint)
		// One kubectl get can list several types, so only a bundle's layout says what came after a cut.
		if l.cut {
			why, t = "the list ends before its kind: line, so it was cut short", r.Hint
		}
		l.Partial = true
		r.sink.Limit(evidence.Limit{
			What: fmt.Sprintf("the rest of the list at line %d of %s", l.line, r.Name), Why: why,
			HidesPods: l.Mixed || t.Kind == "" || MayHidePods(t),
		})
	}
	r.Lists = append(r.Lists, l.List)
	return nil
}
