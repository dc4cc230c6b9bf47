package manual

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/gate"
	"github.com/podcause/podcause/internal/investigate"
	"github.com/podcause/podcause/internal/remedy"
	"github.com/podcause/podcause/internal/render"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/fixture"
)

var (
	update = flag.Bool("update", false, "rewrite the output that the manual shows")
	marker = "<!-- `make docs` fills this in"
	sample = regexp.MustCompile("(?s)(" + marker + " from the fixture ([\\w-]+)\\. -->\n```console\n\\$ kubectl podcause([^\n]*)\n).*?```")
)

func TestOutputIsCurrent(t *testing.T) {
	samples := 0
	for path, text := range pages(t) {
		if n := len(sample.FindAllString(text, -1)); n != strings.Count(text, marker) {
			t.Errorf("%s has a marker with no console block after it", path)
		}
		want := sample.ReplaceAllStringFunc(text, func(block string) string {
			samples++
			m := sample.FindStringSubmatch(block)
			return m[1] + outputOf(t, m[2], strings.Fields(m[3])) + "```"
		})
		switch {
		case want == text:
		case *update:
			must(t, os.WriteFile(path, []byte(want), 0o644))
		default:
			t.Errorf("%s is stale; run `make docs`:\n%s", path, cmp.Diff(text, want))
		}
	}
	if samples == 0 {
		t.Error("the manual shows no output")
	}
}

// outputOf runs a scan, a diagnosis of one pod, or the checks of a release.
func outputOf(t *testing.T, name string, args []string) string {
	t.Helper()
	path, found := fixture.Of(root+"internal/causes", report.Cause(name))
	if !found {
		t.Fatalf("there is no fixture %s", name)
	}
	f, err := fixture.Load(path)
	must(t, err)
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	namespace, deep, dryRun := flags.StringP("namespace", "n", "", ""), flags.String("deep", "", ""), flags.Bool("dry-run", false, "")
	must(t, flags.Parse(args))
	request := investigate.Request{Source: f, Scope: evidence.Scope{Namespace: *namespace, DeepNode: *deep == "node"}}
	var pod string
	if n := flags.NArg(); n > 0 {
		pod = flags.Arg(n - 1)
		request.Scope.Targets = []evidence.Target{{Type: evidence.Pods.Type, Name: pod}}
	}
	release, releasing := gate.Request{Namespace: *namespace, Name: pod}, flags.Arg(0) == "release"
	if releasing {
		request.Baseline, request.Also = true, func(s *evidence.Snapshot) []evidence.Query { return remedy.Missing(s, release) }
	}
	result, err := investigate.Run(t.Context(), request)
	must(t, err)
	var out strings.Builder
	options := render.Options{Width: 100}
	if releasing {
		checked := remedy.NewReview(result.Snapshot, result.Report, release, nil).Result
		checked.DryRun = *dryRun
		must(t, errors.Join(render.ReleasePlan(&out, checked, options), render.ReleaseOutcome(&out, checked, options)))
	} else {
		must(t, render.Text(&out, result.Report, options))
	}
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
