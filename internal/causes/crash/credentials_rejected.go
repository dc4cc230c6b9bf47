package crash

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
)

var credentialName = regexp.MustCompile(`(?i)pass|pwd|token|secret|auth|cred|key|dsn|url|uri`)

var credentialsRejected = &rule.Cause{
	ID: "credentials-rejected",
	Doc: rule.Doc{
		Title:    "A dependency answers, and refuses its password or token",
		Meaning:  `The dependency is up. The credential was rotated on one side only, is for another user, or has a stray newline.`,
		Confirm:  `The server's refusal ended the run. The report names the dependency, the user, and the Secret keys that feed the container's credentials.`,
		Fix:      `Make the Secret and the server agree. A database keeps the password that it was first started with.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On: rule.Crashing | rule.NotReady,
	Check: lastrun.OnClue(logread.CredentialsRejected, func(p *rule.Pass, clue *logread.Clue) {
		d := addressOf(p, clue)
		server := cmp.Or(d.String(), "a dependency")
		if d.service != nil {
			server = "Service " + kube.QualifiedName(p, d.service.Namespace, d.service.Name)
		}
		f := lastrun.NewFinding(p, clue, server+" rejects its credentials")
		if clue.User != "" {
			f.Summary = fmt.Sprintf("%s rejects its credentials for user %s", server, clue.User)
		}
		vars, _ := spec.Environment(p)
		vars = slices.DeleteFunc(vars, func(v spec.Variable) bool { return !credentialName.MatchString(v.Name) })
		// Of several credentials, the likeliest comes from a Secret and shares a word with the server or its error.
		weight := func(v spec.Variable) int {
			w := 0
			if v.From.Kind == evidence.Secrets.Type {
				w += 4
			}
			if word, _, _ := strings.Cut(strings.ToLower(v.Name), "_"); strings.Contains(strings.ToLower(server+" "+clue.Text), word) {
				w += 2
			}
			if strings.Contains(strings.ToLower(v.Name), "pass") {
				w++
			}
			return w
		}
		slices.SortStableFunc(vars, func(a, b spec.Variable) int { return weight(b) - weight(a) })
		secrets := slices.DeleteFunc(spec.VolumeConfigs(p, ""), func(s spec.ConfigSource) bool { return s.Kind != evidence.Secrets.Type })
		switch {
		case len(vars) > 0 && vars[0].From.Name != "":
			f.AddEvidence(p.Evidencef("spec", "%s comes from key %s of %s", vars[0].Name, vars[0].From.Key, vars[0].From))
			f.AddFix(fix.Text("Make key %s of %s match the server, and restart the pod.", vars[0].From.Key, vars[0].From))
		case len(secrets) > 0:
			f.AddEvidence(p.Evidencef("spec", "it mounts %s", secrets[0].Config))
			f.AddFix(fix.Text("Make %s match the server.", secrets[0].Config))
		case len(vars) > 0:
			f.AddEvidence(p.Evidencef("spec", "%s is written in the spec", vars[0].Name))
			f.AddFix(fix.Text("Make %s match the server.", vars[0].Name))
		default:
			f.AddFix(fix.Text("Give it the credentials that the server expects."))
		}
		p.Report(f)
	}),
}
