package cluster

import (
	"context"
	"encoding/json"
	"io"

	"k8s.io/apimachinery/pkg/version"

	"github.com/podcause/podcause/internal/evidence"
)

func (s *Source) serverVersion(ctx context.Context, _ evidence.Query) evidence.Answer {
	var info version.Info
	err := s.do(ctx, request{path: "/version", accept: acceptJSON, deadline: s.deadlines.object}, func(resp reply) error {
		if json.NewDecoder(io.LimitReader(resp.body, 64<<10)).Decode(&info) != nil || info.GitVersion == "" {
			return errUnreadable
		}
		return nil
	})
	if err != nil {
		return unknown(err)
	}
	return evidence.Answer{State: evidence.Present, Version: info.GitVersion}
}
