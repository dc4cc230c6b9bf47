package mcp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	mostErrorLines = 4
	errorLineBytes = 1000
)

// flagMeanings translate the flags that the command line's messages name.
var flagMeanings = []struct{ flag, meaning string }{
	{"-n", `-n is the argument "namespace"`},
	{"-A", `-A is the argument "allNamespaces"`},
	{"-l", `-l is the argument "selector"`},
	{"-f", `-f is the argument "text" of diagnose_text, which may hold several outputs`},
	{"--now", `--now is the argument "now"`},
	{"--timeout", "--timeout is set when the server starts"},
	{"--request-timeout", "--request-timeout is set when the server starts"},
	{"--context", "--context is set when the server starts"},
	{"--kubeconfig", "--kubeconfig is set when the server starts"},
}

// sanitizeErrors bounds every tool error and sanitizes it. It is middleware so
// as to cover the SDK's own, which quote an invalid argument whole.
func sanitizeErrors(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if call, ok := result.(*sdk.CallToolResult); ok && call != nil && call.GetError() != nil {
			call.Content = []sdk.Content{&sdk.TextContent{Text: errorText(call.GetError())}}
		}
		return result, err
	}
}

func errorText(err error) string {
	lines := strings.SplitN(strings.TrimSpace(err.Error()), "\n", mostErrorLines)
	for i := range lines {
		lines[i], _ = sanitize(lines[i], errorLineBytes)
	}
	text := strings.Join(lines, "\n")
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \n,;", r) })
	var legend []string
	for _, m := range flagMeanings {
		if slices.Contains(words, m.flag) {
			legend = append(legend, m.meaning)
		}
	}
	if len(legend) > 0 {
		text += "\nHere, " + strings.Join(legend, "; ") + "."
	}
	return text
}
