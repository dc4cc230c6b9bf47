package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/podcause/podcause/report"
)

// Scope narrows a diagnosis. No argument may choose whom to ask, as whom, or a file.
type Scope struct {
	Namespace string   `json:"namespace,omitempty" jsonschema:"The namespace to check, like kubectl's -n."`
	Selector  string   `json:"selector,omitempty" jsonschema:"Check only pods that match this label selector, for example app=web. Cannot be used with targets."`
	Targets   []string `json:"targets,omitempty" jsonschema:"The objects to check. Each is POD or TYPE/NAME, for example deploy/api or node/n2. TYPE is a pod, any workload that owns pods, a Service, a node, a namespace or a PVC."`
}

// ClusterArguments are those of diagnose_cluster.
type ClusterArguments struct {
	Scope
	AllNamespaces bool `json:"allNamespaces,omitempty" jsonschema:"Check all namespaces. Cannot be used with targets."`
}

// TextArguments are those of diagnose_text.
type TextArguments struct {
	Text string `json:"text" jsonschema:"The text to diagnose, not a file path. Up to 4 MiB."`
	Scope
	Now string `json:"now,omitempty" jsonschema:"Measure ages from this time, for example 2026-01-02T15:04:05Z. By default it is taken from the text."`
}

type explainArguments struct {
	Cause string `json:"cause,omitempty" jsonschema:"A cause's ID, such as oom-killed. Leave it out to list them all."`
}

// Explanation is the result of explain_cause.
type Explanation struct {
	Cause  *report.CauseDoc `json:"cause,omitempty" jsonschema:"The cause that was named."`
	Causes []CauseTitle     `json:"causes,omitempty" jsonschema:"Every cause, when none was named."`
}

// CauseTitle is a cause in one line.
type CauseTitle struct {
	ID     report.Cause `json:"id"`
	Family string       `json:"family"`
	Title  string       `json:"title"`
}

const (
	mostTargets = 50

	aboutResults = ` The result lists incidents, most severe first, each with its cause, evidence and fix. It also lists gaps: things that could not be checked. ` +
		`Its size is limited: "omitted" says what was left out. ` + caution
)

// addTools registers the tools. Their names and arguments are permanent.
func (s *server) addTools(protocol *sdk.Server) error {
	clusterSchema, err1 := scopedSchema[ClusterArguments]()
	textSchema, err2 := scopedSchema[TextArguments]()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	sdk.AddTool(protocol, &sdk.Tool{
		Name: "diagnose_cluster",
		Description: "Find out why pods in the live Kubernetes cluster are stuck in Terminating, CrashLoopBackOff, Pending or ImagePullBackOff, or were OOMKilled, " +
			"and why a namespace or PVC is stuck. " +
			"With no arguments it checks the server's default namespace. It sends only GET requests." + aboutResults,
		InputSchema: clusterSchema,
		Annotations: readOnly("Diagnose a cluster", true),
	}, s.diagnoseCluster)
	sdk.AddTool(protocol, &sdk.Tool{
		Name: "diagnose_text",
		Description: "Diagnose pasted text, with no cluster: the output of `kubectl describe pod`, `get -o yaml`, `get -o json` or `cluster-info dump`, " +
			"or a podcause snapshot. Events and logs may follow a pod in the same text. If possible, put the command that printed each part on the line before it." + aboutResults,
		InputSchema: textSchema,
		Annotations: readOnly("Diagnose pasted text", false),
	}, s.diagnoseText)
	sdk.AddTool(protocol, &sdk.Tool{
		Name:        "explain_cause",
		Description: "Explain a cause that a diagnosis named: what it means, how it is recognised, and how to fix it. With no cause, list them all. It needs no cluster.",
		Annotations: readOnly("Explain a cause", false),
	}, s.explainCause)
	return nil
}

func readOnly(title string, openWorld bool) *sdk.ToolAnnotations {
	return &sdk.ToolAnnotations{Title: title, ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: &openWorld}
}

// scopedSchema describes arguments that embed a Scope. Like any inferred schema, it refuses unknown ones.
func scopedSchema[T ClusterArguments | TextArguments]() (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	// A slice is inferred as "null or array", and some clients take only one type.
	targets := schema.Properties["targets"]
	targets.Types, targets.Type, targets.MaxItems = nil, "array", new(mostTargets)
	return schema, nil
}

func (s *server) diagnoseCluster(ctx context.Context, _ *sdk.CallToolRequest, args ClusterArguments) (*sdk.CallToolResult, *Result, error) {
	return s.diagnose(ctx, func(ctx context.Context) (Diagnosis, error) { return s.backend.DiagnoseCluster(ctx, args) })
}

func (s *server) diagnoseText(ctx context.Context, _ *sdk.CallToolRequest, args TextArguments) (*sdk.CallToolResult, *Result, error) {
	if len(args.Text) > maxTextBytes {
		return nil, nil, fmt.Errorf("the text is longer than %d MiB; send the broken pods alone, or give the file to `kubectl podcause` in a shell", maxTextBytes>>20)
	}
	return s.diagnose(ctx, func(ctx context.Context) (Diagnosis, error) { return s.backend.DiagnoseText(ctx, args) })
}

func (s *server) explainCause(_ context.Context, _ *sdk.CallToolRequest, args explainArguments) (*sdk.CallToolResult, *Explanation, error) {
	if args.Cause != "" {
		doc, err := s.backend.Cause(args.Cause)
		if err != nil {
			return nil, nil, err
		}
		text := fmt.Sprintf("%s: %s.\nMeaning: %s\nEvidence: %s\nFix: %s\n", doc.ID, doc.Title, doc.Meaning, doc.Confirm, doc.Fix)
		return textContent(text), &Explanation{Cause: &doc}, nil
	}
	var list Explanation
	var text strings.Builder
	for _, doc := range s.backend.Causes() {
		list.Causes = append(list.Causes, CauseTitle{ID: doc.ID, Family: doc.Family, Title: doc.Title})
		fmt.Fprintf(&text, "%s: %s\n", doc.ID, doc.Title)
	}
	return textContent(text.String()), &list, nil
}
