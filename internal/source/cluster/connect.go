package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Connect sends one cheap request before any other. Sent alone, it runs a
// credential plugin once, and it tells a silent server from a slow list.
func (s *Source) Connect(ctx context.Context) error {
	if s.connectedAt.Load() != nil {
		return nil
	}
	if err := s.connecting.Acquire(ctx, 1); err != nil {
		return s.connectError(err)
	}
	defer s.connecting.Release(1)
	if s.connectedAt.Load() != nil {
		return nil
	}
	resp, err := s.send(ctx, request{suffix: "/version", deadline: s.deadlines.connect})
	if err != nil {
		return s.connectError(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		refusal := readHTTPError(resp)
		switch {
		case refusal.code == http.StatusUnauthorized:
			return s.unauthorized()
		case strings.Contains(refusal.message, "HTTP request to an HTTPS server"):
			return fmt.Errorf("%s expects TLS; use https:// in the server's address", s.address())
		}
	}
	now := dateOf(resp.Header)
	s.connectedAt.Store(&now)
	return nil
}

func (s *Source) address() string { return addressOf(s.server) }

// addressOf leaves out the user as well as the password, since it may be a token.
func addressOf(server *url.URL) string {
	shown := *server
	shown.User = nil
	return shown.String()
}

// checkCredentials covers a server that shows its version to anyone.
func (s *Source) checkCredentials() error {
	if s.rejected.Load() && !s.answered.Load() {
		return s.unauthorized()
	}
	return nil
}

func (s *Source) unauthorized() error {
	return fmt.Errorf("%s rejected the credentials (401), which may have expired; log in again", s.address())
}

// connectError turns a failure of Connect into one line: the server, the cause and
// the next step.
func (s *Source) connectError(err error) error {
	server, noCredentials := s.address(), pluginFailed(err)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	// A plugin's installation hint runs over several lines.
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if noCredentials {
		return fmt.Errorf("cannot get credentials for %s: %s; check the kubeconfig's credential plugin, and log in again",
			server, strings.TrimPrefix(cause, "getting credentials: exec: "))
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("cannot trust the certificate of %s: %w; check the kubeconfig's certificate authority, or fetch a new kubeconfig", server, bad.Err)
	}
	if strings.Contains(cause, "remote error: tls:") && strings.Contains(cause, "certificate") {
		return fmt.Errorf("%s rejected the client certificate (%s); log in again, or fetch a new kubeconfig", server, cause)
	}
	if timedOut(err) {
		return fmt.Errorf("cannot reach %s: no answer in time; check the network or VPN, or raise --request-timeout", server)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "cannot look up " + dns.Name
	} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		cause = strings.TrimPrefix(op.Err.Error(), "connect: ")
	}
	return fmt.Errorf("cannot reach %s: %s; check that the cluster is up and that this is the right --context", server, cause)
}
