package evidence

import corev1 "k8s.io/api/core/v1"

// Contact is what came of a request that the API server was to pass on to a kubelet.
type Contact string

const (
	// NoContact says nothing of the node: the request was forbidden, or failed on its way.
	NoContact Contact = ""
	// Silent means that the API server tried, and nothing answered at the node's address.
	Silent Contact = "silent"
	// PortClosed means that something at the node's address refused the connection.
	PortClosed Contact = "connection-refused"
	// NoHandshake means that something at the node's address took the connection, and TLS failed.
	NoHandshake Contact = "tls-failed"
	// Replied is any reply of the kubelet, even an error.
	Replied Contact = "replied"
	// NotServed is the kubelet's reply that it does not offer what was asked for.
	NotServed Contact = "not-served"
)

// AskKubelet is RunningPods, with what came of the request. See Query.Patient.
func (r *Reader) AskKubelet(node string, patient bool) (Fact[[]*corev1.Pod], Contact) {
	q := Query{Verb: RunningPods, Type: Pods.Type, Node: node, Patient: patient}
	return read(r, q, all[*corev1.Pod]), r.contact(q)
}

// KubeletLogContact says what came of KubeletLog.
func (r *Reader) KubeletLogContact(node string) Contact {
	return r.contact(Query{Verb: KubeletLog, Node: node})
}

func (r *Reader) contact(q Query) Contact {
	if read(r, q, func(Answer) struct{} { return struct{}{} }).Present() {
		return Replied
	}
	return r.snapshot.answers[q].Contact
}

// ServerVersion reads the API server's version, such as "v1.34.3-eks-1a2b3c".
func (r *Reader) ServerVersion() Fact[string] {
	return read(r, Query{Verb: ServerVersion}, func(a Answer) string { return a.Version })
}

// savedContacts reads the contact out of the reasons in snapshots that have no field for it.
var savedContacts = map[string]Contact{
	"no log query API, and no log file":     NotServed,
	"the kubelet does not serve this":       NotServed,
	"the container runtime does not answer": Replied,
}
