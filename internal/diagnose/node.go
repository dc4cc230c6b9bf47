package diagnose

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

// nodeState is what is known of whether a node's kubelet is at work.
type nodeState struct {
	name    string
	node    evidence.Fact[*corev1.Node]
	ready   *corev1.NodeCondition
	lease   leaseState
	pending bool
}

// leaseState is what a Lease says of its holder.
type leaseState struct {
	known, stale bool
	renewed      time.Time
	holder       string
}

// leastLease is the kubelet's default lease duration. A shorter one lapses too easily to be trusted.
const leastLease = 40 * time.Second

func (r *run) stateOfLease(lease *coordinationv1.Lease) leaseState {
	if lease == nil || lease.Spec.RenewTime == nil {
		return leaseState{}
	}
	s := leaseState{known: true, renewed: lease.Spec.RenewTime.Time}
	lasts := leastLease
	if d := lease.Spec.LeaseDurationSeconds; d != nil {
		lasts = max(lasts, seconds(*d))
	}
	if lease.Spec.HolderIdentity != nil {
		s.holder = *lease.Spec.HolderIdentity
	}
	s.stale = r.now.Sub(s.renewed) > lasts
	return s
}

// nodeOf reads a pod's node. The Lease is read only where it can change the
// answer: a node that is Ready may have been silent for up to a minute, which
// matters to a deletion and not to a crash.
func (r *run) nodeOf(pod *corev1.Pod) nodeState {
	if pod.Spec.NodeName == "" {
		return nodeState{}
	}
	return r.stateOfNode(pod.Spec.NodeName, pod.DeletionTimestamp != nil)
}

func (r *run) stateOfNode(name string, withLease bool) nodeState {
	n := nodeState{name: name, node: evidence.Nodes.Get(r.Reader, "", name)}
	n.pending = n.node.Pending()
	if ready := podstate.NodeReady(n.node.Or(nil)); ready.Status != "" {
		n.ready = &ready
	}
	if withLease || n.ready != nil && n.ready.Status != corev1.ConditionTrue {
		lease := evidence.Leases.Get(r.Reader, corev1.NamespaceNodeLease, name)
		n.lease, n.pending = r.stateOfLease(lease.Or(nil)), n.pending || lease.Pending()
	}
	return n
}

func (n nodeState) statusUnknown() bool {
	return n.ready != nil && n.ready.Status == corev1.ConditionUnknown
}

// silent reports whether the kubelet has stopped talking to the API server.
func (n nodeState) silent() bool {
	if n.statusUnknown() {
		// The node controller gives up long after the last renewal. One from about that moment is a kubelet's return.
		return !n.lease.known || n.lease.stale || n.lease.renewed.Before(n.ready.LastTransitionTime.Add(-settleTime))
	}
	return n.lease.stale
}

func (n nodeState) lost() bool { return n.node.Absent() || n.silent() }

// alive reports whether the kubelet is seen to be talking to the API server.
func (n nodeState) alive() bool { return !n.lost() && (n.lease.known || n.ready != nil) }

func (n nodeState) ref() report.Ref { return evidence.Nodes.Ref("", n.name) }

// describe is the evidence on a node's health.
func (r *run) describeNode(n nodeState) report.Evidence {
	source := "node " + n.name
	lease := ""
	if n.lease.known {
		lease = "; Lease renewed " + r.ago(n.lease.renewed)
	}
	switch {
	case n.node.Absent():
		return seen(source, "there is no Node named %s", n.name)
	case n.ready == nil && n.lease.known:
		return seen(source, "%s could not be read%s", n.name, lease)
	case n.ready == nil:
		return seen(source, "%s could not be read, so it may be down", n.name)
	case n.ready.Status == corev1.ConditionTrue:
		return seen(source, "%s is Ready%s", n.name, lease)
	case n.ready.Status == corev1.ConditionFalse:
		return seen(source, "%s is not Ready%s: %s", n.name, lease, n.ready.Message)
	}
	return seen(source, "%s is Ready=Unknown%s%s", n.name, r.lasting("for", n.ready.LastTransitionTime.Time), lease)
}

// markedByNodeController recognises a pod of a lost node from the pod alone. The
// node controller turns Ready off and leaves the rest, which a kubelet never does.
func markedByNodeController(pod *corev1.Pod) bool {
	containers := podstate.Condition(pod, corev1.ContainersReady)
	return len(pod.Spec.ReadinessGates) == 0 && podstate.Condition(pod, corev1.PodReady) != nil && !podstate.Ready(pod) &&
		containers != nil && containers.Status == corev1.ConditionTrue
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// noteLostNode warns that a pod which only its finalizers hold may not have stopped.
func (p *Pass) noteLostNode(f *Finding) {
	if p.pod != nil && p.nodeOf(p.pod).lost() {
		f.prove(p.describeNode(p.nodeOf(p.pod)))
		f.advise(step("Make sure that %s is off before the pod goes: it may still run there.", p.pod.Spec.NodeName))
	}
}

// atRisk is the evidence on what a second copy of the pod would share with the first.
func (p *Pass) atRisk() []report.Evidence {
	if p.pod == nil {
		return nil
	}
	var volumes []string
	for _, v := range p.pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			volumes = append(volumes, "claim "+v.PersistentVolumeClaim.ClaimName)
		case v.ConfigMap == nil && v.Secret == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil && v.Image == nil:
			volumes = append(volumes, "volume "+v.Name)
		}
	}
	switch {
	case inStatefulSet(p.pod):
		return []report.Evidence{p.here("spec", "StatefulSet %s would reuse %s", ownerOf(p.pod).Name, phrase.List(append([]string{"its name"}, volumes...)))}
	case len(volumes) > 0:
		return []report.Evidence{p.here("spec", "it may still write to %s", phrase.List(volumes))}
	}
	return nil
}
