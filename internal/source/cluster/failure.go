package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podcause/podcause/internal/evidence"
)

// unknownReason is a failure whose text is fit to be an answer's Why: short, and the
// same for every object that fails in that way.
type unknownReason string

func (r unknownReason) Error() string { return string(r) }

const (
	errUnreadable = unknownReason("unreadable reply")
	errTooLarge   = unknownReason("reply too large")
	errBadName    = unknownReason("invalid name")
	errNotServed  = unknownReason("type not served")
)

// networkError marks the failure of a request that got as far as the network.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

// pluginFailed reports whether a request stopped for want of credentials. The
// plugins' errors have no type, but nothing else stands before the network.
func pluginFailed(err error) bool {
	_, attempted := errors.AsType[*url.Error](err)
	_, sent := errors.AsType[networkError](err)
	return attempted && !sent
}

// httpError is a reply with a status other than success.
type httpError struct {
	code    int
	message string
	// isStatus is set when the API server itself spoke, and not a proxy before it.
	isStatus   bool
	isWebPage  bool
	retryAfter string
	// resume is the token with which a list may go on after its own has expired.
	resume string
}

func (r *httpError) Error() string { return fmt.Sprintf("HTTP %d: %s", r.code, r.message) }

func readHTTPError(resp *http.Response) *httpError {
	r := &httpError{code: resp.StatusCode, retryAfter: resp.Header.Get("Retry-After"), isWebPage: mediaType(resp) == "text/html"}
	// The code alone is an answer, so a body that breaks off is taken as it is.
	data, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	var status metav1.Status
	if decodeObject(data, &status) == nil && status.Status == metav1.StatusFailure {
		r.isStatus, r.message, r.resume = true, status.Message, status.Continue
	} else {
		r.message = strings.TrimSpace(string(data))
	}
	return r
}

// httpErrorIn returns the httpError that err holds, or one whose code is zero.
func httpErrorIn(err error) httpError {
	if r, ok := errors.AsType[*httpError](err); ok {
		return *r
	}
	return httpError{}
}

// notFound discounts a web page, which says only that something else is at that address.
func notFound(err error) bool {
	r := httpErrorIn(err)
	return r.code == http.StatusNotFound && !r.isWebPage || errors.Is(err, errNotServed)
}

func timedOut(err error) bool {
	if sent, ok := errors.AsType[networkError](err); ok {
		err = sent.error
	}
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, context.DeadlineExceeded)
}

// failed is the answer to a read that ended in err.
func failed(err error) evidence.Answer {
	if notFound(err) {
		return evidence.Answer{State: evidence.Absent}
	}
	return unknown(err)
}

func unknown(err error) evidence.Answer { return evidence.Answer{Why: reasonOf(err)} }

func reasonOf(err error) string {
	if r, ok := errors.AsType[unknownReason](err); ok {
		return string(r)
	}
	switch code := httpErrorIn(err).code; {
	case code == http.StatusForbidden:
		return evidence.Forbidden
	case code == http.StatusUnauthorized:
		return evidence.Rejected
	case code == http.StatusTooManyRequests:
		return "throttled by the server"
	case code == http.StatusGone:
		return "list expired"
	case code == http.StatusGatewayTimeout, timedOut(err):
		return evidence.TimedOut
	case code >= http.StatusInternalServerError:
		return fmt.Sprintf("server error %d", code)
	case code != 0:
		return fmt.Sprintf("refused with HTTP %d", code)
	case errors.Is(err, context.Canceled):
		return evidence.Interrupted
	case pluginFailed(err):
		return "credential plugin failed"
	}
	return "connection lost"
}
