package cluster

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/podcause/podcause/internal/evidence"
)

const (
	pageSize = 2000
	// maxResumes bounds how often one list goes on from an expired token.
	maxResumes = 3
)

// listRequest describes one list, however many pages it takes.
type listRequest struct {
	collection
	namespace, labels, fields string
	// cached reads from the watch cache in one piece, which is fast and may be a
	// little stale.
	cached bool
	// notBefore is the oldest resourceVersion that a cached list may have.
	notBefore string
	// keep filters the decoded objects, unless it is nil.
	keep func(evidence.Object) bool
	// decode, unless nil, replaces the collection's own, and returns nil for an item
	// that is not wanted. now is the date of the reply.
	decode func(item encoded, now time.Time) (evidence.Object, error)
}

// listResult is what arrived of a list, even one that failed.
type listResult struct {
	objects []evidence.Object
	seen    int
	// version is the resourceVersion from which a watch goes on.
	version string
}

func (s *Source) list(ctx context.Context, l listRequest) (listResult, error) {
	got, err := s.readPages(ctx, l)
	if err != nil && ctx.Err() == nil && worthRetrying(l, got, err) {
		l.cached = false
		again, againErr := s.readPages(ctx, l)
		if againErr == nil || again.seen >= got.seen {
			got, err = again, againErr
		}
	}
	slices.SortFunc(got.objects, evidence.CompareNames)
	return got, err
}

func worthRetrying(l listRequest, got listResult, err error) bool {
	if _, settled := errors.AsType[unknownReason](err); settled {
		return false
	}
	switch code := httpErrorIn(err).code; {
	case code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		// A server whose cache is still filling refuses a whole list but serves pages.
		return l.cached || got.seen > 0
	case code != 0:
		return code == http.StatusGone
	}
	// A server that sent nothing in time would only cost the same wait again.
	return got.seen > 0 || !timedOut(err)
}

func (s *Source) readPages(ctx context.Context, l listRequest) (got listResult, err error) {
	r := request{path: l.path(l.namespace), accept: l.accept("PartialObjectMetadataList"), deadline: s.deadlines.forType(l.Type, s.deadlines.list)}
	for token, resumes := "", 0; ; {
		var next string
		r.query = l.query(token)
		err := s.do(ctx, r, func(resp *http.Response) (err error) {
			next, err = readPage(resp, l, &got)
			return err
		})
		switch refused := httpErrorIn(err); {
		case refused.code == http.StatusGone && refused.resume != "" && resumes < maxResumes:
			// The rest comes from a later moment, which harms no diagnosis.
			token = refused.resume
			resumes++
		case token != "" && notFound(err):
			return got, unknownReason("incomplete list")
		case err != nil || next == "":
			return got, err
		case next == token:
			return got, errUnreadable
		default:
			token = next
		}
	}
}

func readPage(resp *http.Response, l listRequest, got *listResult) (next string, err error) {
	if l.decode == nil {
		l.decode = func(item encoded, _ time.Time) (evidence.Object, error) { return l.decodeItem(item) }
	}
	now := dateOf(resp.Header)
	meta, err := streamList(resp.Body, func(item encoded) error {
		object, err := l.decode(item, now)
		if err != nil {
			return err
		}
		got.seen++
		if object != nil && (l.keep == nil || l.keep(object)) {
			got.objects = append(got.objects, normalize(object, l.Type))
		}
		return nil
	})
	// The oldest page decides, so that a watch misses nothing.
	got.version = cmp.Or(got.version, meta.ResourceVersion)
	return meta.Continue, err
}

func (l listRequest) query(token string) url.Values {
	query := queryOf(map[string]string{"labelSelector": l.labels, "fieldSelector": l.fields, "continue": token})
	switch {
	case !l.cached:
		query.Set("limit", strconv.Itoa(pageSize))
	case token == "":
		query.Set("resourceVersion", cmp.Or(l.notBefore, "0"))
	}
	return query
}

// queryOf leaves out the empty values.
func queryOf(values map[string]string) url.Values {
	query := url.Values{}
	for key, value := range values {
		if value != "" {
			query.Set(key, value)
		}
	}
	return query
}

// listAnswer never calls a part of a list Present.
func listAnswer(objects []evidence.Object, err error) evidence.Answer {
	answer := evidence.Answer{State: evidence.Present}
	if err != nil {
		answer = failed(err)
	}
	answer.Objects = objects
	return answer
}
