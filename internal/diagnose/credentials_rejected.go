package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
)

var credentialName = regexp.MustCompile(`(?i)pass|pwd|token|secret|auth|cred|key|dsn|url|uri`)

var credentialsRejected = &Cause{
	ID: "credentials-rejected",
	Doc: Doc{
		Title:   "A dependency answers, and refuses its password or token",
		Meaning: `The dependency is up. The credential was rotated on one side only, is for another user, or has a stray newline.`,
		Confirm: `The server's refusal ended the run. The report names the dependency, the user, and the Secret keys that feed the container's credentials.`,
		Fix:     `Make the Secret and the server agree. A database keeps the password that it was first started with.`,
	},
	On: crashing | unready,
	Check: func(p *Pass) {
		clue := p.clue(logread.CredentialsRejected)
		if clue == nil {
			return
		}
		d := p.trace(clue)
		server := cmp.Or(d.String(), "a dependency")
		if d.service != nil {
			server = "Service " + p.qualified(d.service.Namespace, d.service.Name)
		}
		f := p.fromClue(server + " rejects its credentials")
		if clue.User != "" {
			f.Summary = fmt.Sprintf("%s rejects its credentials for user %s", server, clue.User)
		}
		vars, _ := p.environment()
		vars = slices.DeleteFunc(vars, func(v variable) bool { return !credentialName.MatchString(v.name) })
		// Of several credentials, the likeliest comes from a Secret and shares a word with the server or its error.
		weight := func(v variable) int {
			w := 0
			if v.from.kind == evidence.Secrets.Type {
				w += 4
			}
			if word, _, _ := strings.Cut(strings.ToLower(v.name), "_"); strings.Contains(strings.ToLower(server+" "+clue.Text), word) {
				w += 2
			}
			if strings.Contains(strings.ToLower(v.name), "pass") {
				w++
			}
			return w
		}
		slices.SortStableFunc(vars, func(a, b variable) int { return weight(b) - weight(a) })
		secrets := slices.DeleteFunc(p.volumeConfigs(""), func(s configSource) bool { return s.kind != evidence.Secrets.Type })
		switch {
		case len(vars) > 0 && vars[0].from.name != "":
			f.prove(p.here("spec", "%s comes from key %s of %s", vars[0].name, vars[0].from.key, vars[0].from))
			f.advise(step("Make key %s of %s match the server, and restart the pod.", vars[0].from.key, vars[0].from))
		case len(secrets) > 0:
			f.prove(p.here("spec", "it mounts %s", secrets[0].config))
			f.advise(step("Make %s match the server.", secrets[0].config))
		case len(vars) > 0:
			f.prove(p.here("spec", "%s is written in the spec", vars[0].name))
			f.advise(step("Make %s match the server.", vars[0].name))
		default:
			f.advise(step("Give it the credentials that the server expects."))
		}
		p.Report(f)
	},
}
