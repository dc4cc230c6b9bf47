package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	maxAttempts = 6
	// maxRetryWait bounds the sum of the pauses that a server may ask for.
	maxRetryWait = 10 * time.Second
)

type request struct {
	// method is GET when empty.
	method string
	// path is made of names, which send checks. suffix is a constant that follows them as it is.
	path   []string
	suffix string
	query  url.Values
	// accept is JSON when empty.
	accept string
	// body, unless nil, is sent as JSON. patchType is its content type in a PATCH.
	body      any
	patchType types.PatchType
	// tail, unless zero, asks for only that many bytes from the end.
	tail     int
	deadline deadline
	// proxied marks a request whose 5xx comes from a kubelet or a webhook. It is
	// an answer, and a second try would only repeat the wait.
	proxied bool
}

// replyReader reads a successful reply. Its caller closes the body.
type replyReader func(*http.Response) error

// do sends a request and hands a successful reply to read. Any other reply is
// returned as an *httpError. rest.Request is not used because it hides the headers
// of a stream, and its timeout would include a credential plugin's prompt.
func (s *Source) do(ctx context.Context, r request, read replyReader) error {
	lane := s.readSlots
	if r.proxied {
		lane = s.proxySlots
	}
	if err := lane.Acquire(ctx, 1); err != nil {
		return err
	}
	// The slot is held through a pause too, which eases off a server that asked for one.
	defer lane.Release(1)

	budget := min(maxRetryWait, cmp.Or(r.deadline.total, r.deadline.idle))
	for attempt := 1; ; attempt++ {
		err := s.attempt(ctx, r, read)
		if attempt == 1 && r.method == "" && s.hasPlugin && s.answered.Load() && httpErrorIn(err).code == http.StatusUnauthorized {
			// Credentials that worked have expired, and the plugin has just renewed them.
			continue
		}
		pause, ok := r.retryAfter(err)
		if budget -= pause; !ok || budget < 0 || attempt == maxAttempts {
			return err
		}
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func (r request) retryAfter(err error) (time.Duration, bool) {
	refused := httpErrorIn(err)
	if refused.code != http.StatusTooManyRequests && (refused.code < http.StatusInternalServerError || r.proxied) {
		return 0, false
	}
	seconds, err := strconv.ParseUint(refused.retryAfter, 10, 16)
	return time.Duration(seconds) * time.Second, err == nil
}

func (s *Source) attempt(ctx context.Context, r request, read replyReader) error {
	resp, err := s.send(ctx, r)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusUnauthorized {
		s.answered.Store(true)
	} else {
		s.rejected.Store(true)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return readHTTPError(resp)
	}
	return read(resp)
}

func (s *Source) send(ctx context.Context, r request) (*http.Response, error) {
	if !validPath(r.path) {
		return nil, errBadName
	}
	target := *s.server
	target.Path, target.RawPath = strings.Join(slices.Concat([]string{strings.TrimSuffix(target.Path, "/")}, r.path), "/")+r.suffix, ""
	target.RawQuery = r.query.Encode()
	var body []byte
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(context.WithValue(ctx, deadlineKey{}, r.deadline), cmp.Or(r.method, http.MethodGet), target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", cmp.Or(r.accept, acceptJSON))
	if r.tail > 0 {
		req.Header.Set("Range", "bytes=-"+strconv.Itoa(r.tail))
	}
	if r.body != nil {
		req.Header.Set("Content-Type", cmp.Or(string(r.patchType), acceptJSON))
	}

	// A credential plugin ignores ctx, so the request is left behind when ctx ends.
	type outcome struct {
		resp *http.Response
		err  error
	}
	done := make(chan outcome)
	go func() {
		resp, err := s.client.Do(req)
		select {
		case done <- outcome{resp, err}:
		case <-ctx.Done():
			if err == nil {
				resp.Body.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.resp, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, errTooLarge
	}
	return data, err
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
