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
		Title: "Authentication failed: a dependency rejects the password or token",
		Meaning: `The pod shows CrashLoopBackOff or Error, or stays 0/1 Running. The dependency is up, but refuses the login. The credential was rotated on one
			side only, is for another user, or has a stray newline.`,
		Confirm:  `The log ends with the server's refusal. The report names the server, the user and the likeliest source of the credential, where known.`,
		Fix:      `Make the Secret match what the server expects. A database keeps the password that it was first started with.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On: rule.Crashing | rule.NotReady,
	Check: lastrun.OnClue(logread.CredentialsRejected, func(p *rule.Pass, clue *logread.Clue) {
		addr := addressOf(p, clue)
		server := cmp.Or(addr.String(), "a server (the log does not say which)")
		if addr.service != nil {
			server = "Service " + kube.QualifiedName(p, addr.service.Namespace, addr.service.Name)
		}
		f := lastrun.NewFinding(p, clue, server+" rejects the container's credentials")
		if clue.User != "" {
			f.Summary = fmt.Sprintf("%s rejects the credentials of user %s", server, clue.User)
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
			f.AddFix(fix.Text("Make key %s of %s match what the server expects, then restart the pod.", vars[0].From.Key, vars[0].From))
		case len(secrets) > 0:
			f.AddEvidence(p.Evidencef("spec", "the pod mounts %s", secrets[0].Config))
			f.AddFix(fix.Text("Make %s match what the server expects.", secrets[0].Config))
		case len(vars) > 0:
			f.AddEvidence(p.Evidencef("spec", "%s is set directly in the pod's spec", vars[0].Name))
			f.AddFix(fix.Text("Make %s match what the server expects.", vars[0].Name))
		default:
			f.AddFix(fix.Text("Give the container the credentials that the server expects."))
		}
		p.Report(f)
	}),
}
