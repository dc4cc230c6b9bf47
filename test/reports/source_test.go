package reports

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/saved"
)

const namespace = "shop"

var now = time.Date(2025, 3, 4, 9, 30, 0, 0, time.UTC)

// cluster is an evidence.Source that knows everything: what a fixture leaves out does not exist.
type cluster struct {
	objects map[evidence.Type][]evidence.Object
	logs    map[containerName]*evidence.Log
	// answers holds what nodes and dry runs say. What it leaves out is forbidden, as are the kinds in unread.
	answers map[evidence.Query]evidence.Answer
	unread  []string
	// cut holds the kinds whose lists do not arrive whole.
	cut []string
}

type containerName struct{ pod, container string }

func (*cluster) Now() time.Time { return now }

// scope allows whatever the fixture has an answer to.
func (c *cluster) scope() evidence.Scope {
	scope := evidence.Scope{Namespace: namespace, AllNamespaces: true}
	for q := range c.answers {
		scope.DeepNode = scope.DeepNode || q.Verb == evidence.CaptureNode
		scope.DeepAdmission = scope.DeepAdmission || q.Verb == evidence.TryWrite || q.Verb == evidence.MayPatchPods
	}
	return scope
}

// Fetch gives the saved source whole lists, and leaves it to narrow them.
func (c *cluster) Fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	known := map[evidence.Query]evidence.Answer{}
	list := func(t evidence.Type) {
		known[evidence.Query{Verb: evidence.List, Type: t}] = evidence.Answer{State: evidence.Present, Objects: c.objects[t]}
	}
	for _, q := range queries {
		if a, ok := c.answers[q]; ok {
			known[q] = a
			continue
		}
		if q.Verb == evidence.EventsOf && slices.Contains(c.unread, "Event") || q.Verb == evidence.ReadLog && slices.Contains(c.unread, "log") ||
			q.Verb != evidence.EventsOf && slices.Contains(c.unread, q.Kind) {
			known[q] = evidence.Answer{Why: evidence.Forbidden}
			continue
		}
		if q.Verb == evidence.List && slices.Contains(c.cut, q.Kind) {
			known[q] = evidence.Answer{Why: evidence.TimedOut, Objects: c.objects[q.Type]}
			continue
		}
		switch q.Verb {
		case evidence.ReadLog:
			log := c.logs[containerName{q.Name, q.Container}]
			if log == nil {
				log = &evidence.Log{}
			}
			known[q] = evidence.Answer{State: evidence.Present, Log: log}
		case evidence.Discover:
			known[q] = evidence.Answer{State: evidence.Present, Types: c.served()}
		case evidence.EventsOf:
			list(evidence.Events.Type)
		case evidence.Get, evidence.List, evidence.Index, evidence.Scan, evidence.Troubled:
			list(q.Type)
		default:
			known[q] = evidence.Answer{Why: evidence.Forbidden}
		}
	}
	snapshot := evidence.NewSnapshot(evidence.Scope{})
	snapshot.Now = now
	snapshot.Add(known)
	return saved.New(snapshot).Fetch(ctx, queries)
}

func (c *cluster) served() []evidence.Served {
	var served []evidence.Served
	for t := range c.objects {
		if r, builtIn := evidence.ResourceOf(t); !builtIn {
			served = append(served, evidence.Served{Type: t, Plural: strings.ToLower(t.Kind) + "s"})
		} else if r.Namespaced {
			served = append(served, evidence.Served{Type: t, Plural: r.Plural})
		}
	}
	slices.SortFunc(served, func(a, b evidence.Served) int { return strings.Compare(a.Plural, b.Plural) })
	return served
}
