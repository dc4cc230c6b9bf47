package files

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/source/paste"
	"github.com/podcause/podcause/internal/source/saved"
)

const madeUpPrefix = "unknown-"

func isMadeUp(uid types.UID) bool { return strings.HasPrefix(string(uid), madeUpPrefix) }

func madeUpUID(kind, namespace, name string) types.UID {
	sum := sha256.Sum256([]byte(kind + "/" + namespace + "/" + name))
	return types.UID(fmt.Sprintf("%s%x", madeUpPrefix, sum[:8]))
}

// finish joins up what the readers found, now that all of it is known.
func (l *loader) finish(options Options) (*Source, error) {
	s := l.store
	s.placeInNamespaces(options.Namespace)
	now := s.now(options.Now)
	now.at = now.at.UTC().Truncate(time.Second)
	s.complete(now.at)
	s.attachLogs()
	for _, bare := range l.bareLogs {
		switch err := s.attachBare(bare); {
		case err == nil:
		case !bare.member.found:
			return nil, bare.member.blame(err)
		default:
			s.Limit(evidence.Limit{What: bare.member.name, Why: cmp.Or(bare.fault, errUnrecognised).Error(), HidesPods: bare.member.HoldsPods})
		}
	}
	for _, f := range l.failures {
		s.Limit(f.limit())
	}
	var captures map[string]string
	if len(s.captures) > 0 {
		var err error
		if captures, err = s.nodes().Assign(s.captures); err != nil {
			return nil, err
		}
	}
	return newSource(s, now, captures), nil
}

// placeInNamespaces finds a namespace for what states none: that of its namesake
// elsewhere in the files, the one asked for, the only one in the files, or default.
func (s *store) placeInNamespaces(asked string) {
	homes := map[string]map[string]bool{"": {}}
	for key := range s.pods.byName {
		if key.Namespace == "" {
			homes[key.Name] = map[string]bool{}
		}
	}
	note := func(namespace, name string) {
		for _, home := range []map[string]bool{homes[name], homes[""]} {
			if home != nil && namespace != "" {
				home[namespace] = true
			}
		}
	}
	for key := range s.pods.byName {
		note(key.Namespace, key.Name)
	}
	for about := range s.events.about {
		note(about.namespace, about.name)
	}
	for of := range s.logs.byOwner {
		note(of.Namespace, of.Pod)
	}
	only := func(name string) string {
		if len(homes[name]) != 1 {
			return ""
		}
		return slices.Collect(maps.Keys(homes[name]))[0]
	}
	fallback := cmp.Or(asked, only(""), metav1.NamespaceDefault)
	for name := range homes {
		if held, ok := s.pods.byName[types.NamespacedName{Name: name}]; ok {
			delete(s.pods.byName, types.NamespacedName{Name: name})
			held.live.Namespace = cmp.Or(only(name), fallback)
			s.pods.add(held.live)
		}
	}
	for t, objects := range s.others {
		if r, _ := evidence.ResourceOf(t); r.Namespaced {
			for key, object := range objects {
				if key.Namespace == "" {
					delete(objects, key)
					object.SetNamespace(fallback)
					s.addOther(t, object)
				}
			}
		}
	}
}

// complete gives times and UIDs to what was shown without them.
func (s *store) complete(now time.Time) {
	settle := func(kind string, object evidence.Object) {
		if evidence.FormOf(object) != evidence.Exact {
			paste.Settle(object, now)
		}
		object.SetUID(cmp.Or(object.GetUID(), madeUpUID(kind, object.GetNamespace(), object.GetName())))
	}
	for t, objects := range s.others {
		for _, object := range objects {
			settle(t.Kind, object)
		}
	}
	for key, held := range s.pods.byName {
		if held.live != nil {
			settle(evidence.Pods.Kind, held.live)
			s.linkOwners(held.live)
			held.suspect = podstate.Suspect(held.live, time.Time{})
			s.pods.byName[key] = held
		}
	}
	for _, list := range s.events.about {
		for _, held := range list {
			if held.live != nil {
				paste.Settle(held.live, now)
			}
		}
	}
}

// linkOwners joins a described pod to its owners, which it knows by name alone.
func (s *store) linkOwners(pod *corev1.Pod) {
	for i := range pod.OwnerReferences {
		link := &pod.OwnerReferences[i]
		if link.UID != "" {
			continue
		}
		link.UID = madeUpUID(link.Kind, pod.Namespace, link.Name)
		owners := s.others[evidence.Type{APIVersion: link.APIVersion, Kind: link.Kind}]
		for _, namespace := range []string{"", pod.Namespace} {
			if owner, ok := owners[types.NamespacedName{Namespace: namespace, Name: link.Name}]; ok {
				link.UID = owner.GetUID()
			}
		}
	}
}

func (s *store) nodes() saved.Nodes {
	nodes := saved.Nodes{}
	for key := range s.others[evidence.Nodes.Type] {
		nodes[key.Name] = nil
	}
	for _, held := range s.pods.byName {
		if pod := held.pod(); pod != nil && held.node != "" {
			nodes[held.node] = append(nodes[held.node], podstate.NodeUID(pod))
		}
	}
	return nodes
}
