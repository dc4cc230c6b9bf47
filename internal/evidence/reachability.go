package evidence

import corev1 "k8s.io/api/core/v1"

// Reachability is what came of a request that the API server was to pass on to a kubelet.
type Reachability string

const (
	// NotReached says nothing of the node: the request was forbidden, or failed on its way.
	NotReached Reachability = ""
	// Silent means that the API server tried, and nothing answered at the node's address.
	Silent Reachability = "silent"
	// PortClosed means that something at the node's address refused the connection.
	PortClosed Reachability = "connection-refused"
	// NoHandshake means that something at the node's address took the connection, and TLS failed.
	NoHandshake Reachability = "tls-failed"
	// Replied is any reply of the kubelet, even an error.
	Replied Reachability = "replied"
	// NotServed is the kubelet's reply that it does not offer what was asked for.
	NotServed Reachability = "not-served"
)

// AskKubelet is RunningPods, with what came of the request. See Query.Patient.
func (r *Reader) AskKubelet(node string, patient bool) (Fact[[]*corev1.Pod], Reachability) {
	q := Query{Verb: RunningPods, Type: Pods.Type, Node: node, Patient: patient}
	return read(r, q, all[*corev1.Pod]), r.reachability(q)
}

// KubeletLogReachability says what came of KubeletLog.
func (r *Reader) KubeletLogReachability(node string) Reachability {
	return r.reachability(Query{Verb: KubeletLog, Node: node})
}

func (r *Reader) reachability(q Query) Reachability {
	if read(r, q, func(Answer) struct{} { return struct{}{} }).Present() {
		return Replied
	}
	return r.snapshot.answers[q].Reachability
}

// ServerVersion reads the API server's version, such as "v1.34.3-eks-1a2b3c".
func (r *Reader) ServerVersion() Fact[string] {
	return read(r, Query{Verb: ServerVersion}, func(a Answer) string { return a.Version })
}

// storedReachability reads the contact out of the reasons in snapshots that have no field for it.
var storedReachability = map[string]Reachability{
	"no log query API, and no log file":     NotServed,
	"the kubelet does not serve this":       NotServed,
	"the container runtime does not answer": Replied,
}
