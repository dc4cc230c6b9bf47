package cluster

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/podcause/podcause/internal/gate"
)

const errGuarded = unknownReason("writes are not allowed")

// A server's address may have a path of its own, so only the end is anchored.
var podWritePath = regexp.MustCompile(`/api/v1/namespaces/[^/]+/pods/[^/]+(/status)?$`)

// guard keeps the promise that a diagnosis changes nothing of the user's. It judges
// the finished request, so that no mistake in the code above it can write.
type guard struct {
	next             http.RoundTripper
	allowDryRun      bool
	nodePodNamespace string
	// nodePods holds the names of the pods that were let through.
	nodePods sync.Map
	// permit is nil until a release has passed its checks.
	permit atomic.Pointer[gate.Permit]
}

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || g.allowDryRun && changesNothing(req) || g.nodePodNamespace != "" && g.concernsNodePod(req) || permits(g.permit.Load(), req) {
		return g.next.RoundTrip(req)
	}
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, errGuarded
}

func changesNothing(req *http.Request) bool {
	switch req.Method {
	case http.MethodPost:
		return strings.HasSuffix(req.URL.Path, accessReviewPath)
	case http.MethodPatch:
		return podWritePath.MatchString(req.URL.Path) && isDryRun(req.URL.Query()["dryRun"])
	case http.MethodDelete:
		// The server ignores the query of a DELETE that has a body, and really deletes.
		var options metav1.DeleteOptions
		return podWritePath.MatchString(req.URL.Path) && peekBody(req, &options) && isDryRun(options.DryRun)
	}
	return false
}

// concernsNodePod passes the creation of a capture's pod, and the deletion of
// one whose creation it passed.
func (g *guard) concernsNodePod(req *http.Request) bool {
	collection := "/api/v1/namespaces/" + g.nodePodNamespace + "/pods"
	switch req.Method {
	case http.MethodPost:
		var pod metav1.PartialObjectMetadata
		if strings.HasSuffix(req.URL.Path, collection) && peekBody(req, &pod) && strings.HasPrefix(pod.Name, nodePodPrefix) {
			g.nodePods.Store(pod.Name, true)
			return true
		}
	case http.MethodDelete:
		folder, name := path.Split(req.URL.Path)
		_, ours := g.nodePods.Load(name)
		return ours && strings.HasSuffix(folder, collection+"/")
	}
	return false
}

func peekBody(req *http.Request, into any) bool {
	if req.GetBody == nil {
		return false
	}
	body, err := req.GetBody()
	if err != nil {
		return false
	}
	defer body.Close()
	data, err := readAtMost(body, maxObjectBytes)
	return err == nil && json.Unmarshal(data, into) == nil
}

func isDryRun(values []string) bool { return slices.Equal(values, []string{metav1.DryRunAll}) }
