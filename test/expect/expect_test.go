package expect_test

import (
	"strings"
	"testing"

	"github.com/podcause/podcause/internal/diagnose"
	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// A checker that passed everything would pass every other test too.
func TestCheck(t *testing.T) {
	r := &report.Report{Incidents: []report.Incident{{
		Cause: "oom-killed", Severity: report.Error, Summary: "killed at its limit of 32Mi",
		Culprit: report.Ref{Kind: "Deployment", Name: "api"},
		Fix:     []report.Step{{Command: "kubectl top pod"}, {Command: "kubectl patch", Warning: "Helm will undo this"}},
		Affected: []report.Affected{{
			Ref:   report.Ref{Kind: "Pod", Namespace: "shop", Name: "api-x2k8q"},
			Cause: "oom-killed", Stage: report.Running, Confidence: report.Likely,
		}},
	}}}
	const right = "# want: shop/api-* oom-killed"
	for text, problem := range map[string]string{
		right + ` stage=running count=1 culprit=deployment/api names="limit of 32mi"`: "",

		"# want: shop/api-* app-error|oom-killed":   "",
		"# want: shop/api-* app-error":              "got oom-killed",
		"# silent: shop/db app-error":               "want nothing",
		right + "\n# want: shop/db app-error":       "got nothing",
		right + "\n# silent: shop/api-* oom-killed": "near miss",
		right + " confidence=likely|possible":       "",
		right + " confidence=confirmed":             "want confidence=confirmed",
		right + " stage=kill":                       "want stage=kill",
		right + " force=safe":                       "want force=safe",
		right + " under=app-error":                  "want under=app-error",
		right + " count=2":                          "want 2 entries",
		right + " names=64Mi":                       "does not name",
		right + " omits=32Mi":                       `names "32Mi"`,
		right + " run=top":                          "",
		right + " run=patch warns=Helm":             "",
		right + " run=undo":                         "no command has",
		right + " run=patch":                        "want warns",
		right + " run=top warns=Helm":               "want warns",
		right + "\n# want: shop-data/db app-error":  "got nothing",
	} {
		fault, err := expect.Parse("shop.yaml", text)
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(fault.Check(r), "\n")
		if (got == "") != (problem == "") || !strings.Contains(got, problem) {
			t.Errorf("%s\ngot problems %q, want %q", text, got, problem)
		}
	}
}

func TestConfirmedMustBeStated(t *testing.T) {
	r := &report.Report{Incidents: []report.Incident{{Affected: []report.Affected{{
		Ref: report.Ref{Kind: "Pod", Namespace: "shop", Name: "api"}, Cause: "oom-killed", Confidence: report.Confirmed,
	}}}}}
	for stated, passes := range map[string]bool{"": false, "confidence=likely": false, "confidence=confirmed": true, "confidence=likely|confirmed": true} {
		fault, err := expect.Parse("shop.yaml", "# want: shop/api oom-killed "+stated)
		if problems := fault.Check(r); err != nil || (len(problems) == 0) != passes {
			t.Errorf("%q: got problems %q, error %v", stated, problems, err)
		}
	}
}

func TestCheckSilent(t *testing.T) {
	api := report.Ref{Kind: "Pod", Namespace: "shop", Name: "api"}
	trials := []diagnose.Trial{{Object: api, Cause: "oom-killed"}, {Object: api, Cause: "app-error", Fired: true}}
	for line, problem := range map[string]string{"shop/api oom-killed": "", "shop/api app-error": "fires on its near miss", "shop/apu oom-killed": "names nothing"} {
		fault, err := expect.Parse("shop.yaml", "# silent: "+line)
		got := strings.Join(fault.CheckSilent(trials, []report.Ref{api}), "\n")
		if err != nil || (got == "") != (problem == "") || !strings.Contains(got, problem) {
			t.Errorf("%s: got problems %q and error %v, want %q", line, got, err, problem)
		}
	}
}

func TestCheckGhosts(t *testing.T) {
	fault, err := expect.Parse("shop.yaml", "# ghost: shop/old ghost-container\n# silent: shop/static ghost-container")
	if err != nil {
		t.Fatal(err)
	}
	entry := func(name string, cause report.Cause) report.Affected {
		return report.Affected{Ref: report.Ref{Kind: "Pod", Namespace: "shop", Name: name}, Cause: cause}
	}
	old := entry("old", "ghost-container")
	for problem, affected := range map[string][]report.Affected{
		"":             {old, entry("db", "kill-failing")},
		"got nothing":  {entry("old", "kill-failing")},
		"near miss":    {old, entry("static", "ghost-container")},
		"want nothing": {old, entry("db", "ghost-container")},
	} {
		got := strings.Join(fault.CheckGhosts(&report.Report{Incidents: []report.Incident{{Affected: affected}}}), "\n")
		if (got == "") != (problem == "") || !strings.Contains(got, problem) {
			t.Errorf("got problems %q, want %q", got, problem)
		}
	}
}

func TestParseRejectsMistakes(t *testing.T) {
	for _, text := range []string{
		"kind: Pod",
		"# want: shop/api",
		"# want: other/api app-error",
		"# want: shopping/api app-error",
		"# want: shop/api[ app-error",
		"# want: shop/api app-error stag=kill",
		"# want: shop/api app-error stage",
		"# want: shop/api app-error count=two",
		"# want: shop/api app-error\n# deep: shop/db app-error",
		"# want: shop/api app-error\n# node: shop/db app-error",
	} {
		if _, err := expect.Parse("shop.yaml", text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
