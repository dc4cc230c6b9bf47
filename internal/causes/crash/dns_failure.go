package crash

import (
	"cmp"
	"fmt"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/report"
)

var dnsFailure = &rule.Cause{
	ID: "dns-failure",
	Doc: rule.Doc{
		Title: "DNS lookup fails: no such host",
		Meaning: `The pod shows CrashLoopBackOff or Error, or stays 0/1 Running. No Service has that name in that namespace, cluster DNS is down, the pod does
			not use cluster DNS, or a name outside the cluster does not resolve.`,
		Confirm:  `The log ends with the failed lookup. The name is compared with the Services, and the DNS Service is checked for ready endpoints.`,
		Fix:      `Correct the host name, and add the namespace if the Service is in another one. Or fix cluster DNS.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On: rule.Crashing | rule.NotReady,
	Check: lastrun.OnClue(logread.NameNotResolved, func(p *rule.Pass, clue *logread.Clue) {
		host := cmp.Or(clue.Host, addressOf(p, clue).host)
		f := lastrun.NewFinding(p, clue, fmt.Sprintf("DNS lookup of %s fails", cmp.Or(host, "a host (the log does not say which)")))
		name, _ := asServiceName(host, p.Pod.Namespace)
		found := serviceNamed(p, host)
		service, exists := found.Get()
		switch {
		case name.internal && found.Absent():
			explainNoService(p, &f, name)
		case exists && !usesClusterDNS(p.Pod):
			f.Summary += ", because the pod does not use cluster DNS"
			f.AddEvidence(p.Evidencef("spec", "dnsPolicy is %s and hostNetwork is %t", p.Pod.Spec.DNSPolicy, p.Pod.Spec.HostNetwork))
			f.AddFix(fix.Text("Set dnsPolicy to ClusterFirst, or to ClusterFirstWithHostNet if the pod uses hostNetwork."))
		case usesClusterDNS(p.Pod) && explainDNSDown(p, &f):
			f.Summary += ", because cluster DNS is down"
			if exists {
				f.AddEvidence(rule.ObjectEvidence(evidence.Services.Ref(service.Namespace, service.Name), "Service %s exists", service.Name))
			}
		case exists:
			f.Confidence = report.Possible
			f.AddEvidence(rule.ObjectEvidence(evidence.Services.Ref(service.Namespace, service.Name), "Service %s exists now", service.Name))
			f.AddFix(fix.Text("Check the domain suffix of the host name, and check that the pod can reach cluster DNS."))
		default:
			// It may be the name of a Service that was not read.
			if found.Unknown() {
				f.Confidence = report.Possible
			}
			f.AddFix(fix.Text("Correct the host name. If the name is right, check the upstream DNS servers."))
		}
		p.Report(f)
	}),
}

func explainNoService(p *rule.Pass, f *rule.Finding, name serviceName) {
	f.Summary = fmt.Sprintf("DNS lookup fails, because there is no Service %s", kube.QualifiedName(p, name.namespace, name.name))
	source := evidence.Services.Ref(name.namespace, name.name)
	similar, hasSimilar := kube.NearestName(p, evidence.Services.Type, name.namespace, name.name)
	switch elsewhere := evidence.Seen(p.Index(evidence.Services.Type, "", evidence.Named(name.name))); {
	case hasSimilar:
		f.AddEvidence(rule.ObjectEvidence(source, "namespace %s has no Service %s; the most similar name is %s", name.namespace, name.name, similar))
		f.AddFix(fix.Text("Use the host name %s, or create Service %s.", similar, name.name))
	case len(elsewhere) > 0:
		f.AddEvidence(rule.ObjectEvidence(source, "Service %s is in namespace %s, not in %s", name.name, elsewhere[0].Namespace, name.namespace))
		f.AddFix(fix.Text("Use the host name %s.%s.", name.name, elsewhere[0].Namespace))
	default:
		f.AddEvidence(rule.ObjectEvidence(source, "namespace %s has no Service %s", name.namespace, name.name))
		f.AddFix(fix.Text("Correct the host name, or create Service %s.", name.name))
	}
}

// explainDNSDown reports whether the evidence shows that cluster DNS is down, and adds the reason to a finding.
func explainDNSDown(p *rule.Pass, f *rule.Finding) bool {
	dns := clusterDNS(p)
	if dns.Absent() {
		f.Culprit = evidence.Services.Ref("kube-system", "kube-dns")
		f.AddEvidence(rule.NewEvidence("service", "kube-system", "no Service in kube-system has port 53"))
		f.AddFix(fix.Text("Install cluster DNS, such as CoreDNS."))
		return true
	}
	service, read := dns.Get()
	if !read {
		return false
	}
	backend := kube.BackendOf(p, service)
	if !kube.ServiceDown(p, backend) {
		return false
	}
	f.Culprit = backend.Ref()
	blame.Service(p, f, backend)
	return true
}
