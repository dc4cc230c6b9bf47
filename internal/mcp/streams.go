package mcp

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// A longer message ends the session, so this leaves room for the longest text, all of it escaped.
	maxMessageBytes = 8 * maxTextBytes
	// drainTimeout is how long calls may take once the input has ended. Clients kill a server that lingers.
	drainTimeout = 2 * time.Second
)

// streams is the SDK's transport, except that it holds back the end of the
// input. The SDK stops writing there, so requests from a pipe would get no answer.
type streams struct {
	in  io.Reader
	out io.Writer
	// ended is called when the input has ended and the wait for answers is over.
	ended func()

	sdk.Connection
	unanswered atomic.Int64
	answered   chan struct{}
}

func (s *streams) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	s.answered = make(chan struct{}, 1)
	// The streams belong to the caller, so neither is closed.
	inner := sdk.IOTransport{Reader: io.NopCloser(s.in), Writer: leftOpen{s.out}, MaxLineLength: maxMessageBytes}
	s.Connection, err = inner.Connect(ctx)
	return s, err
}

func (s *streams) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := s.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		s.unanswered.Add(1)
	}
	if errors.Is(err, io.EOF) {
		s.awaitAnswers()
		s.ended()
	}
	return message, err
}

func (s *streams) Write(ctx context.Context, message jsonrpc.Message) error {
	err := s.Connection.Write(ctx, message)
	if _, ok := message.(*jsonrpc.Response); ok {
		s.unanswered.Add(-1)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (s *streams) awaitAnswers() {
	for late := time.After(drainTimeout); s.unanswered.Load() > 0; {
		select {
		case <-s.answered:
		case <-late:
			return
		}
	}
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }
