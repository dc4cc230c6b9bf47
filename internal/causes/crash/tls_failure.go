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
		Title: "TLS error: a certificate is untrusted, expired or for another host name",
		Meaning: `The pod shows CrashLoopBackOff or Error, or stays 0/1 Running. The other side answers, but its certificate fails verification. The usual
			reasons are a private CA, an image with no CA bundle, and a missed renewal.`,
		Confirm:  `The log ends with the TLS library's error, which usually says why the certificate was rejected.`,
		Fix:      `Trust the CA, renew the certificate, or use a host name that the certificate lists. Do not turn verification off.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On: rule.Crashing | rule.NotReady,
	Check: lastrun.OnClue(logread.TLSFailure, func(p *rule.Pass, clue *logread.Clue) {
		whose := "the certificate of " + cmp.Or(clue.Host, clue.IP, "a peer (the log does not say which)")
		how, advice := "is rejected", "Check the certificate and the CA that both ends use."
		switch clue.Detail {
		case logread.Untrusted:
			how, advice = "is signed by a CA that the program does not trust", "Mount the CA's certificate and make the program trust it."
		case logread.Expired:
			how, advice = "has expired, or is not yet valid", "Renew the certificate. If its dates are right, check the node's clock."
		case logread.WrongName:
			how, advice = "is for another host name", "Use a host name that the certificate lists, or reissue the certificate with this name."
		}
		f := lastrun.NewFinding(p, clue, whose+" "+how)
		f.AddFix(fix.Text("%s", advice))
		p.Report(f)
	}),
}
