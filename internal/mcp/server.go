// Package mcp offers diagnoses as read-only tools of the Model Context Protocol.
// It has no client and opens no file: all that it can do is call its Backend.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/podcause/podcause/internal/login"
	"github.com/podcause/podcause/report"
)

const (
	// DefaultTimeout ends a call before the minute after which many clients give up on it.
	DefaultTimeout = 50 * time.Second
	// DefaultMaxBytes holds some thirty incidents, and leaves most of a model's context free.
	DefaultMaxBytes = 50_000
	// LeastMaxBytes holds a result that has nothing but its counts.
	LeastMaxBytes = 10_000

	maxTextBytes = 4 << 20
	// maxConcurrent keeps an eager client from flooding a cluster that is already in trouble.
	maxConcurrent = 3
)

const instructions = `podcause finds out why a Kubernetes pod is stuck in Terminating, CrashLoopBackOff, Pending or ImagePullBackOff, or was OOMKilled, ` +
	`and why a namespace or PVC is stuck. It gives the evidence and the smallest fix. ` +
	`All tools are read-only. Use diagnose_cluster for the live cluster, diagnose_text for pasted kubectl output, and explain_cause for a cause's ID.

` + caution + ` An error may quote such text too.

"complete": false, or a gap, means that something could not be read: never assume that it is healthy. ` +
	`"omitted" says what was left out to keep a result small. Only a "confirmed" cause rules out all others. ` +
	`This server cannot run a fix, release or --deep. The user decides whether to run those.`

// Backend validates and runs the tools' requests as the command line does.
// Its methods are called concurrently.
type Backend interface {
	DiagnoseCluster(context.Context, ClusterArguments) (Diagnosis, error)
	DiagnoseText(context.Context, TextArguments) (Diagnosis, error)
	Causes() []report.CauseDoc
	Cause(id string) (report.CauseDoc, error)
}

// Diagnosis is a whole report.
type Diagnosis struct {
	Report *report.Report
	// Context is the kubeconfig context that was read, if there is one.
	Context string
}

// Options are chosen by whoever starts the server. No call can change them.
type Options struct {
	Version string
	// Timeout limits a call, its wait for a free slot included.
	Timeout time.Duration
	// MaxBytes bounds a diagnosis as it is sent: its structure and its text together.
	MaxBytes int
}

type server struct {
	Options
	backend Backend
	slots   chan struct{}
}

// Serve speaks the protocol until in ends, which is no error, or ctx does.
func Serve(ctx context.Context, backend Backend, o Options, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	protocol := sdk.NewServer(
		&sdk.Implementation{Name: "podcause", Version: o.Version},
		// By default the SDK would also offer logging, and notifications of changed tools.
		&sdk.ServerOptions{Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}},
	)
	s := &server{Options: o, backend: backend, slots: make(chan struct{}, maxConcurrent)}
	if err := s.addTools(protocol); err != nil {
		return err
	}
	protocol.AddReceivingMiddleware(cancelOnStop(ctx), sanitizeErrors)
	err := protocol.Run(ctx, &streams{in: in, out: out, ended: func() { stop(io.EOF) }})
	switch {
	case err == nil, errors.Is(context.Cause(ctx), io.EOF):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("the MCP session ended: %w; standard input takes one JSON-RPC message per line", err)
}

// cancelOnStop cancels the calls under way when the server stops. The SDK would wait for them.
func cancelOnStop(serverCtx context.Context) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(serverCtx, cancel)()
			return next(ctx, method, req)
		}
	}
}

// diagnose gives a diagnosis a slot and its time limit, and bounds what it finds.
func (s *server) diagnose(ctx context.Context, run func(context.Context) (Diagnosis, error)) (*sdk.CallToolResult, *Result, error) {
	limited, cancel := login.WithTimeout(ctx, s.Timeout)
	defer cancel()
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-limited.Done():
		return nil, nil, fmt.Errorf("%d other diagnoses are still running; call again when they have finished", maxConcurrent)
	}
	found, err := run(limited)
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, nil, fmt.Errorf("no result within %s; select fewer pods, or raise --timeout", s.Timeout)
	case err != nil:
		return nil, nil, err
	}
	result := fit(found, s.MaxBytes)
	return textContent(result.text()), result, nil
}

func textContent(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}
