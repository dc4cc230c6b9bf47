package crash

import (
	"cmp"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
)

var tlsFailure = &rule.Cause{
	ID: "tls-failure",
	Doc: rule.Doc{
		Title:    "A certificate is untrusted, expired or for another name",
		Meaning:  `The peer answers, and its certificate fails the check. A private CA, an image with no CA bundle and a missed renewal are the usual reasons.`,
		Confirm:  `The TLS library's error ended the run, and says which of the three it is.`,
		Fix:      `Trust the CA, renew the certificate, or use a name that it is for. Do not turn verification off.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On: rule.Crashing | rule.NotReady,
	Check: lastrun.OnClue(logread.TLSFailure, func(p *rule.Pass, clue *logread.Clue) {
		whose := "the certificate of " + cmp.Or(clue.Host, clue.IP, "its peer")
		how, advice := "is rejected", "Check the certificate and the CA that both ends use."
		switch clue.Detail {
		case logread.Untrusted:
			how, advice = "is signed by a CA that it does not trust", "Mount the CA's certificate and make the program trust it."
		case logread.Expired:
			how, advice = "has expired, or is not yet valid", "Renew the certificate. If it is current, check the node's clock."
		case logread.WrongName:
			how, advice = "is for another name", "Use a name that it lists, or reissue it with this one."
		}
		f := lastrun.NewFinding(p, clue, whose+" "+how)
		f.AddFix(fix.Text("%s", advice))
		p.Report(f)
	}),
}
