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
	"github.com/podcause/podcause/internal/source/sink"
)

const (
	maxSuspectedPods  = 10_000
	maxSuspicionsEach = 20
	// maxUnseen pods and workloads are named in gaps of their own.
	maxUnseen = 10
)

type suspicion struct {
	sink.Suspicion
	file, cluster string
}

func (s *store) Suspect(found sink.Suspicion) {
	d, name := suspicion{found, s.file, s.pods.cluster.Value()}, found.Limit.Pod
	switch held := s.suspicions[name]; {
	case slices.Contains(held, d):
	case len(held) == maxSuspicionsEach || len(s.suspicions) == maxSuspectedPods:
		s.Limit(found.Limit)
	default:
		s.suspicions[name] = append(held, d)
	}
}

// dropRefuted drops the suspicions that came before their pod itself in one text.
func (s *store) dropRefuted(pod types.NamespacedName) {
	if held, ok := s.suspicions[pod.Name]; ok {
		s.suspicions[pod.Name] = slices.DeleteFunc(held, func(d suspicion) bool {
			return d.file == s.file && d.cluster == s.pods.cluster.Value() && mayBeOne(d.Namespace, pod.Namespace)
		})
	}
}

// mayBeOne compares namespaces, of which an empty one is not known.
func mayBeOne(a, b string) bool { return a == b || a == "" || b == "" }

// finder finds the pods of a name in a namespace, or in any if that is empty.
type finder func(namespace, name string) []storedPod

func (s *store) finder() finder {
	namespaces := map[string]bool{}
	for key := range s.pods.byName {
		namespaces[key.Namespace] = true
	}
	return func(namespace, name string) (found []storedPod) {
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
	for _, name := range slices.Sorted(maps.Keys(s.suspicions)) {
		for _, d := range s.suspicions[name] {
			if mayBeOne(d.Namespace, asked) && !slices.ContainsFunc(find(d.Namespace, name), func(h storedPod) bool { return d.refutedBy(h, now) }) {
				unseen = append(unseen, d.Limit)
			}
		}
	}
	slices.SortFunc(unseen, func(a, b evidence.Limit) int {
		return cmp.Or(strings.Compare(a.What, b.What), strings.Compare(a.Why, b.Why), strings.Compare(a.Command, b.Command))
	})
	if len(unseen) > maxUnseen {
		unseen = append(unseen[:maxUnseen], evidence.Limit{
			What: "more pods and workloads that may be broken", Why: "too many to list", Command: "kubectl get pods -A -o yaml", HidesPods: true,
		})
	}
	for _, limit := range unseen {
		s.Limit(limit)
	}
}

func (d suspicion) refutedBy(held storedPod, now time.Time) bool {
	pod := held.pod()
	switch {
	case d.Refutation == sink.RefutedByAnyForm:
		return true
	case pod == nil:
		return false
	}
	return podstate.Suspect(pod, now) || d.Refutation == sink.RefutedByFullForm && evidence.FormOf(pod) != evidence.TableRow && held.cluster.Value() == d.cluster
}
