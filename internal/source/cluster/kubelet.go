package cluster

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	// callsPerKubelet keeps one dead node from taking every slot.
	callsPerKubelet = 4

	errKubeletUnreachable = unknownReason("kubelet unreachable")
)

// kubelet remembers a node that did not answer, so that it costs only one wait.
type kubelet struct {
	slots   *semaphore.Weighted
	failure atomic.Pointer[error]
}

// callKubelet runs send unless the node's kubelet has failed before. With anyway it runs send whatever
// came of other requests, for an answer that has to be first-hand.
func (s *Source) callKubelet(ctx context.Context, node string, anyway bool, send func() error) error {
	if node == "" {
		return send()
	}
	entry, _ := s.kubelets.LoadOrStore(node, &kubelet{slots: semaphore.NewWeighted(callsPerKubelet)})
	target := entry.(*kubelet)
	if err := target.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer target.slots.Release(1)
	if failure := target.failure.Load(); failure != nil && !anyway {
		return *failure
	}
	err := send()
	switch {
	case kubeletUnreachable(httpErrorIn(err)):
		err = errKubeletUnreachable
	case !timedOut(err) || ctx.Err() != nil:
		return err
	}
	target.failure.Store(&err)
	return err
}

// kubeletUnreachable reports whether the API server failed to reach the kubelet. With a
// 500 it quotes its own failed request; any other 500 concerns one container.
func kubeletUnreachable(r httpError) bool {
	switch r.code {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusInternalServerError:
		return strings.Contains(r.message, `Get "http`) || strings.Contains(r.message, "no preferred addresses found")
	}
	return false
}

// minDeadNodeWait is the shortest wait that says anything of a node. A loaded machine can take
// seconds to reply, and a short --request-timeout would make every machine look dead.
const minDeadNodeWait = 10 * time.Second

// proxyFailures sorts the reasons that the API server gives for not reaching a kubelet
// (apimachinery's util/proxy quotes the error of its own request). The first match
// counts. Any other reason, such as a tunnel with no agent, says nothing of the node.
var proxyFailures = []struct {
	pattern      *regexp.Regexp
	reachability evidence.Reachability
}{
	{regexp.MustCompile(`tls: |x509: |TLS handshake|HTTP response to HTTPS client`), evidence.NoHandshake},
	{regexp.MustCompile(`malformed HTTP|stream error|GOAWAY`), evidence.Replied},
	// The API server's own end of a tunnel, and its name server.
	{regexp.MustCompile(`dial (?:unix |tcp (?:127\.|\[::1\]))|dialing proxy |\blookup `), evidence.NotReached},
	{regexp.MustCompile(`connection refused`), evidence.PortClosed},
	// Only a dial shows silence. A read that times out is on a connection that the node once took.
	{regexp.MustCompile(`dial tcp \S+: (?:connect: )?(?:no route to host|host is down|network is unreachable|i/o timeout|connection timed out)`), evidence.Silent},
	// k3s and RKE2 answer for an agent that is not connected with a 502 of their tunnel (pkg/daemons/control/tunnel.go).
	{regexp.MustCompile(`while dialing \S+, code 502`), evidence.Silent},
}

// reachabilityOf says how far a request to a kubelet got, from its error and the time that it took.
func reachabilityOf(err error, waited time.Duration) evidence.Reachability {
	switch r := httpErrorIn(err); {
	case errors.Is(err, errNoKubeletLog):
		return evidence.NotServed
	case err == nil, errors.Is(err, errRuntimeSilent), errors.Is(err, errKubeletHangs), errors.Is(err, errUnreadable), errors.Is(err, errTooLarge):
		return evidence.Replied
	case fromKubelet(r) && (r.code == http.StatusNotFound || r.code == http.StatusMethodNotAllowed):
		return evidence.NotServed
	case fromKubelet(r):
		return evidence.Replied
	case r.code >= http.StatusInternalServerError && !r.isWebPage:
		for _, f := range proxyFailures {
			if f.pattern.MatchString(r.message) {
				return f.reachability
			}
		}
	case timedOut(err) && waited >= minDeadNodeWait:
		return evidence.Silent
	}
	return evidence.NotReached
}

// fromKubelet tells the kubelet's refusals, which are plain text, from the API server's,
// which are a Status, and from those of a gateway before it.
func fromKubelet(r httpError) bool {
	if r.code == http.StatusForbidden {
		return !r.isStatus && strings.HasPrefix(r.message, "Forbidden (user=")
	}
	return r.code != 0 && !r.isStatus && !r.isWebPage && r.code < http.StatusBadGateway
}

// kubeletFailure is the answer to a question for a kubelet that ended in err.
func kubeletFailure(err error, reachability evidence.Reachability) evidence.Answer {
	switch r := httpErrorIn(err); {
	case !fromKubelet(r):
	case reachability == evidence.NotServed:
		err = unknownReason("the kubelet does not serve this")
	case r.code == http.StatusUnauthorized, r.code == http.StatusForbidden:
		err = unknownReason("the kubelet refuses requests from the API server")
	case strings.HasPrefix(r.message, "Authorization error"):
		err = unknownReason("the kubelet cannot reach the API server to authorize a request")
	}
	return evidence.Answer{Why: reasonOf(err), Reachability: reachability}
}
