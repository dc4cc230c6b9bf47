package diagnose

import (
	"cmp"

	"github.com/podcause/podcause/internal/logread"
)

var tlsFailure = &Cause{
	ID: "tls-failure",
	Doc: Doc{
		Title:   "A certificate is untrusted, expired or for another name",
		Meaning: `The peer answers, and its certificate fails the check. A private CA, an image with no CA bundle and a missed renewal are the usual reasons.`,
		Confirm: `The TLS library's error ended the run, and says which of the three it is.`,
		Fix:     `Trust the CA, renew the certificate, or use a name that it is for. Do not turn verification off.`,
	},
	On: crashing | unready,
	Check: func(p *Pass) {
		clue := p.clue(logread.TLSFailure)
		if clue == nil {
			return
		}
		whose := "the certificate of " + cmp.Or(clue.Host, clue.IP, "its peer")
		how, fix := "is rejected", "Check the certificate and the CA that both ends use."
		switch clue.Detail {
		case logread.Untrusted:
			how, fix = "is signed by a CA that it does not trust", "Mount the CA's certificate and make the program trust it."
		case logread.Expired:
			how, fix = "has expired, or is not yet valid", "Renew the certificate. If it is current, check the node's clock."
		case logread.WrongName:
			how, fix = "is for another name", "Use a name that it lists, or reissue it with this one."
		}
		f := p.fromClue(whose + " " + how)
		f.advise(step("%s", fix))
		p.Report(f)
	},
}
