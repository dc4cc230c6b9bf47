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
		Title: "A name does not resolve",
		Meaning: `Either no Service has that name in that namespace, or one does and cluster DNS is down or
			not used by this pod.`,
		Confirm: `The failed lookup is what ended the run. The name is looked up among the Services, and the
			cluster's DNS Service is checked for ready endpoints.`,
		Fix:      `Correct the name, with the namespace where it differs; or repair cluster DNS.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "Running"},
	},
	On: rule.Crashing | rule.NotReady,
	Check: lastrun.OnClue(logread.NameNotResolved, func(p *rule.Pass, clue *logread.Clue) {
		host := cmp.Or(clue.Host, addressOf(p, clue).host)
		f := lastrun.NewFinding(p, clue, fmt.Sprintf("%s does not resolve", cmp.Or(host, "a name")))
		name, _ := asServiceName(host, p.Pod.Namespace)
		found := serviceNamed(p, host)
		service, exists := found.Get()
		switch {
		case name.internal && found.Absent():
			explainNoService(p, &f, name)
		case exists && !usesClusterDNS(p.Pod):
			f.Summary += ", as the pod does not use cluster DNS"
			f.AddEvidence(p.Evidencef("spec", "dnsPolicy is %s and hostNetwork is %t", p.Pod.Spec.DNSPolicy, p.Pod.Spec.HostNetwork))
			f.AddFix(fix.Text("Set dnsPolicy to ClusterFirst, or ClusterFirstWithHostNet."))
		case usesClusterDNS(p.Pod) && explainDNSDown(p, &f):
			f.Summary += ", as cluster DNS is down"
			if exists {
				f.AddEvidence(rule.NewEvidence("service", service.Namespace+"/"+service.Name, "%s exists", service.Name))
			}
		case exists:
			f.Confidence = report.Possible
			f.AddEvidence(rule.NewEvidence("service", service.Namespace+"/"+service.Name, "%s exists now", service.Name))
			f.AddFix(fix.Text("Check the name's suffix, and the pod's way to cluster DNS."))
		default:
			// It may be the name of a Service that was not read.
			if found.Unknown() {
				f.Confidence = report.Possible
			}
			f.AddFix(fix.Text("Correct the name. If it is right, check DNS's upstream servers."))
		}
		p.Report(f)
	}),
}

func explainNoService(p *rule.Pass, f *rule.Finding, name serviceName) {
	f.Summary = fmt.Sprintf("there is no Service %s to resolve", kube.QualifiedName(p, name.namespace, name.name))
	source := evidence.Services.Ref(name.namespace, name.name)
	byName := evidence.Named(name.name)
	meant, near := kube.NearestName(p, evidence.Services.Type, name.namespace, name.name)
	switch elsewhere := evidence.Seen(p.Index(evidence.Services.Type, "", byName)); {
	case near:
		f.AddEvidence(rule.ObjectEvidence(source, "%s has no %s; the nearest is %s", name.namespace, name.name, meant))
		f.AddFix(fix.Text("Use the name %s, or create Service %s.", meant, name.name))
	case len(elsewhere) > 0:
		f.AddEvidence(rule.ObjectEvidence(source, "%s is in namespace %s, not in %s", name.name, elsewhere[0].Namespace, name.namespace))
		f.AddFix(fix.Text("Use the name %s.%s.", name.name, elsewhere[0].Namespace))
	default:
		f.AddEvidence(rule.ObjectEvidence(source, "namespace %s has no Service %s", name.namespace, name.name))
		f.AddFix(fix.Text("Correct the name, or create Service %s.", name.name))
	}
}

// explainDNSDown reports whether cluster DNS is seen to be down, and adds why to a finding.
func explainDNSDown(p *rule.Pass, f *rule.Finding) bool {
	dns := clusterDNS(p)
	if dns.Absent() {
		f.Culprit = evidence.Services.Ref("kube-system", "kube-dns")
		f.AddEvidence(rule.NewEvidence("service", "kube-system", "no Service in kube-system serves port 53"))
		f.AddFix(fix.Text("Install cluster DNS, such as CoreDNS."))
		return true
	}
	service, read := dns.Get()
	if !read {
		return false
	}
	b := kube.BackendOf(p, service)
	if !kube.ServiceDown(p, b) {
		return false
	}
	f.Culprit = b.Ref()
	blame.Service(p, f, b)
	return true
}
