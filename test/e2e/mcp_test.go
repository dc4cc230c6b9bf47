//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/podcause/podcause/internal/mcp"
	"github.com/podcause/podcause/report"
)

// callTool decodes a tool's structured result, and checks its size.
func callTool[T any](t *testing.T, session *sdk.ClientSession, tool string, args object) *T {
	t.Helper()
	got, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	must(t, err)
	sent, err := json.Marshal(got)
	if must(t, err); got.IsError || len(sent) > mcp.DefaultMaxBytes {
		t.Fatalf("%s gave %d bytes: %.500s", tool, len(sent), sent)
	}
	t.Logf("%s: %d bytes", tool, len(sent))
	var result struct{ StructuredContent T }
	must(t, json.Unmarshal(sent, &result))
	return &result.StructuredContent
}

// diagnoseByTool returns the report of a moment at which the crash loops could be read.
func diagnoseByTool(t *testing.T, session *sdk.ClientSession, args object) (r *report.Report) {
	t.Helper()
	must(t, poll(envIn(t, "default").ctx, func() error {
		if r = callTool[report.Report](t, session, "diagnose_cluster", args); betweenRuns(r) {
			return errors.New("a crash loop is between two runs")
		}
		return nil
	}))
	return r
}

func testMCP(t *testing.T) {
	requireFaults(t, "crash", "term")
	// This user may do anything, so only the server holds itself to reading.
	name := "agent-" + time.Now().Format("150405.000")
	agent := login(t, "crash", clientCertificate(certificate(t, name, time.Hour, "system:masters")))
	session, err := sdk.NewClient(&sdk.Implementation{Name: "e2e"}, nil).
		Connect(t.Context(), &sdk.CommandTransport{Command: agent.command(t.Context(), "mcp")}, nil)
	must(t, err)

	failOn(t, requireFaults(t, "crash").Check(diagnoseByTool(t, session, nil)))
	failOn(t, requireFaults(t, "term").Check(diagnoseByTool(t, session, object{"namespace": "term"})))

	all := callTool[mcp.Result](t, session, "diagnose_cluster", object{"allNamespaces": true})
	if all.Status != report.Problems || !all.Complete || len(all.Incidents) < 10 {
		t.Errorf("the whole cluster: status %s, complete %v, %d incidents", all.Status, all.Complete, len(all.Incidents))
	}
	for _, in := range all.Incidents {
		if !in.Untrusted || in.Log != nil && !in.Log.Untrusted {
			t.Errorf("%s is not marked as untrusted", in.Cause)
		}
	}

	s := envIn(t, "crash")
	described := s.kubectl("describe", "pod", "c04")
	must(t, s.err)
	pasted := callTool[mcp.Result](t, session, "diagnose_text", object{"text": described})
	if len(pasted.Incidents) != 1 || pasted.Incidents[0].Cause != "config-missing" {
		t.Fatalf("the paste gives %+v", pasted.Incidents)
	}
	if doc := callTool[mcp.Explanation](t, session, "explain_cause", object{"cause": pasted.Incidents[0].Cause}).Cause; doc.Fix == "" {
		t.Errorf("the cause is explained as %+v", doc)
	}

	for _, args := range []object{{"deep": true}, {"targets": []string{"--deep"}}, {"targets": []string{"release", "t03"}}} {
		args["namespace"] = "term"
		if got, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "diagnose_cluster", Arguments: args}); err != nil || !got.IsError {
			t.Errorf("%v: want a tool error, got %+v, %v", args, got, err)
		}
	}
	if err := session.Close(); err != nil {
		t.Errorf("want exit 0 when the input ends, got %v", err)
	}

	events := auditLog(t, name)
	if len(events) < 10 {
		t.Fatalf("the audit log has only %d requests of the session", len(events))
	}
	for _, e := range events {
		if (e.Verb != "get" && e.Verb != "list") || !strings.HasPrefix(e.UserAgent, "kubectl-podcause/") {
			t.Errorf("%s %s, with user agent %q", e.Verb, e.RequestURI, e.UserAgent)
		}
	}
}
