package files

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/source/finds"
)

const (
	maxDoubted    = 10_000
	maxDoubtsEach = 20
	// maxUnseen pods and workloads are named in gaps of their own.
	maxUnseen = 10
)

type doubt struct {
	finds.Doubt
	file, cluster string
}

func (s *store) Doubt(found finds.Doubt) {
	d, name := doubt{found, s.file, s.pods.cluster.Value()}, found.Limit.Pod
	switch held := s.doubted[name]; {
	case slices.Contains(held, d):
	case len(held) == maxDoubtsEach || len(s.doubted) == maxDoubted:
		s.Limit(found.Limit)
	default:
		s.doubted[name] = append(held, d)
	}
}

// settleDoubts drops the doubts that came before a sight of their pod in one text.
func (s *store) settleDoubts(pod types.NamespacedName) {
	if held, ok := s.doubted[pod.Name]; ok {
		s.doubted[pod.Name] = slices.DeleteFunc(held, func(d doubt) bool {
			return d.file == s.file && d.cluster == s.pods.cluster.Value() && mayBeOne(d.Namespace, pod.Namespace)
		})
	}
}

// mayBeOne compares namespaces, of which an empty one is not known.
func mayBeOne(a, b string) bool { return a == b || a == "" || b == "" }

// finder finds the pods of a name in a namespace, or in any if that is empty.
type finder func(namespace, name string) []heldPod

func (s *store) finder() finder {
	namespaces := map[string]bool{}
	for key := range s.pods.byName {
		namespaces[key.Namespace] = true
	}
	return func(namespace, name string) (found []heldPod) {
		within := map[string]bool{namespace: true}
		if namespace == "" {
			within = namespaces
		}
		for namespace := range within {
			if held, ok := s.pods.byName[types.NamespacedName{Namespace: namespace, Name: name}]; ok {
				found = append(found, held)
			}
		}
		return found
	}
}

// noteUnseen makes a limit of each sign of trouble whose pod or workload the files do not show to be broken.
// Asked is the namespace from -n, and a snapshot accounts for the Events up to covered.
func (s *store) noteUnseen(asked string, now, covered time.Time) {
	find := s.finder()
	unseen := s.unseenWarnings(find, asked, now, covered)
	for _, name := range slices.Sorted(maps.Keys(s.doubted)) {
		for _, d := range s.doubted[name] {
			if mayBeOne(d.Namespace, asked) && !slices.ContainsFunc(find(d.Namespace, name), func(h heldPod) bool { return d.settledBy(h, now) }) {
				unseen = append(unseen, d.Limit)
			}
		}
	}
	slices.SortFunc(unseen, func(a, b evidence.Limit) int {
		return cmp.Or(strings.Compare(a.What, b.What), strings.Compare(a.Why, b.Why), strings.Compare(a.Command, b.Command))
	})
	for i, limit := range unseen {
		if i == maxUnseen {
			s.Limit(evidence.Limit{
				What: "further pods and workloads that may be broken", Why: "too many to list", Command: "kubectl get pods -A -o yaml", HidesPods: true,
			})
			break
		}
		s.Limit(limit)
	}
}

func (d doubt) settledBy(held heldPod, now time.Time) bool {
	pod := held.pod()
	switch {
	case d.SettledBy == finds.AnySight:
		return true
	case pod == nil:
		return false
	}
	return podstate.Suspect(pod, now) || d.SettledBy == finds.FullSight && evidence.FormOf(pod) != evidence.Tabled && held.cluster.Value() == d.cluster
}
