package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/podcause/podcause/internal/cli"
	"github.com/podcause/podcause/internal/mcp"
	"github.com/podcause/podcause/report"
)

const asProduct = "PODCAUSE_TEST_AS_PRODUCT"

func TestMain(m *testing.M) {
	if os.Getenv(asProduct) != "" {
		os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type arguments = map[string]any

type client struct {
	t *testing.T
	*sdk.ClientSession
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, transport sdk.Transport) client {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return client{t, session}
}

// start runs the real verb in a process of its own, with a kubeconfig that does not exist yet.
func start(t *testing.T, flags ...string) (c client, kubeconfig string) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	home := t.TempDir()
	kubeconfig = filepath.Join(home, "kubeconfig")
	cmd := exec.Command(self, append([]string{"mcp"}, flags...)...)
	cmd.Env = []string{asProduct + "=1", "HOME=" + home, "KUBECONFIG=" + kubeconfig, "PATH=" + os.Getenv("PATH")}
	return connect(t, &sdk.CommandTransport{Command: cmd}), kubeconfig
}

// fake answers diagnose_cluster with a function.
type fake struct {
	mcp.Backend
	diagnose func(context.Context) (*report.Report, error)
}

func (f fake) DiagnoseCluster(ctx context.Context, _ mcp.ClusterArguments) (mcp.Diagnosis, error) {
	r, err := f.diagnose(ctx)
	return mcp.Diagnosis{Report: r}, err
}

func serve(t *testing.T, o mcp.Options, diagnose func(context.Context) (*report.Report, error)) client {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() {
		serverOut.CloseWithError(mcp.Serve(t.Context(), fake{diagnose: diagnose}, o, serverIn, serverOut))
	}()
	return connect(t, &sdk.IOTransport{Reader: clientIn, Writer: clientOut})
}

func (c client) call(tool string, args arguments) *sdk.CallToolResult {
	c.t.Helper()
	got, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	must(c.t, err)
	return got
}

func textOf(r *sdk.CallToolResult) string { return r.Content[0].(*sdk.TextContent).Text }

func convert[T any](t *testing.T, from any) *T {
	t.Helper()
	data, err := json.Marshal(from)
	must(t, err)
	var to T
	must(t, json.Unmarshal(data, &to))
	return &to
}

// succeeds holds a call's structure to the schema that the server advertises.
func (c client) succeeds(tool string, args arguments) *sdk.CallToolResult {
	c.t.Helper()
	got := c.call(tool, args)
	if got.IsError {
		c.t.Fatalf("%s: %s", tool, textOf(got))
	}
	for listed, err := range c.Tools(c.t.Context(), nil) {
		if must(c.t, err); listed.Name == tool {
			schema, err := convert[jsonschema.Schema](c.t, listed.OutputSchema).Resolve(nil)
			must(c.t, err)
			must(c.t, schema.Validate(got.StructuredContent))
		}
	}
	return got
}

func (c client) diagnose(tool string, args arguments) *mcp.Result {
	c.t.Helper()
	return convert[mcp.Result](c.t, c.succeeds(tool, args).StructuredContent)
}

// fails returns the message of a tool error.
func (c client) fails(tool string, args arguments) string {
	c.t.Helper()
	got := c.call(tool, args)
	if !got.IsError || got.StructuredContent != nil {
		c.t.Fatalf("%s: want an error alone, got %s", tool, textOf(got))
	}
	return textOf(got)
}
