package cluster

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/kubeletlog"
)

const (
	kubeletTailLines = 5000
	kubeletTailBytes = 1 << 20
	maxListingBytes  = 1 << 20

	errNoKubeletLog = unknownReason("no log query API, and no log file")
)

// kubeletLogFiles are the places under /var/log that may hold the kubelet's
// lines, best first.
var kubeletLogFiles = []string{"kubelet.log", "kubelet/kubelet.log", "kubelet.WARNING", "k3s.log", "k3s-agent.log", "syslog", "messages"}

func (s *Source) kubeletLog(ctx context.Context, q evidence.Query) evidence.Answer {
	var log *evidence.Log
	err := s.proxy.try(func() error {
		return s.callKubelet(ctx, q.Node, false, func() (err error) {
			log, err = s.findKubeletLog(ctx, q.Node)
			return err
		})
	})
	if err != nil {
		return kubeletFailure(err, reachabilityOf(err, 0))
	}
	return evidence.Answer{State: evidence.Present, Log: log}
}

func (s *Source) findKubeletLog(ctx context.Context, node string) (*evidence.Log, error) {
	var log *evidence.Log
	var listing []byte
	queried := true
	// A kubelet with the query API turned off ignores the query, and lists the directory.
	readEither := func(resp *http.Response) (err error) {
		if mediaType(resp) == "text/html" {
			listing, err = readAtMost(resp.Body, maxListingBytes)
			return err
		}
		tail := kubeletlog.NewTail(dateOf(resp.Header), queried)
		if err = eachLine(resp.Body, 2*kubeletlog.MaxRecordBytes, tail.Add); err == nil {
			modified, _ := http.ParseTime(resp.Header.Get("Last-Modified"))
			log = tail.Log(modified)
		}
		return err
	}
	query := url.Values{"query": {"kubelet"}, "tailLines": {strconv.Itoa(kubeletTailLines)}}
	err := s.viaProxy(ctx, node, request{suffix: "/logs/", query: query}, readEither)
	if queried = false; log == nil && listing == nil && (err == nil || onlyThisLog(err)) {
		err = s.viaProxy(ctx, node, request{suffix: "/logs/"}, readEither)
	}
	if err != nil || log != nil {
		return log, err
	}
	// A log that is there and cannot be read is not the same as none.
	var failure error = errNoKubeletLog
	for _, file := range kubeletLogFiles {
		if entry := strings.SplitAfter(file, "/")[0]; !strings.Contains(string(listing), ">"+entry+"</a>") {
			continue
		}
		err := s.viaProxy(ctx, node, request{suffix: "/logs/" + file, tail: kubeletTailBytes}, readEither)
		if log != nil || err != nil && !onlyThisLog(err) {
			return log, err
		}
		if err != nil && !notFound(err) {
			failure = err
		}
	}
	return nil, failure
}

// onlyThisLog reports whether a refusal concerns one log, so that another is worth trying.
func onlyThisLog(err error) bool {
	r := httpErrorIn(err)
	return r.code != 0 && r.code != http.StatusForbidden && r.code != http.StatusUnauthorized && !kubeletUnreachable(r)
}
