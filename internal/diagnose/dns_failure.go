package diagnose

import (
	"cmp"
	"fmt"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/report"
)

var dnsFailure = &Cause{
	ID: "dns-failure",
	Doc: Doc{
		Title: "A name does not resolve",
		Meaning: `Either no Service has that name in that namespace, or one does and cluster DNS is down or
			not used by this pod.`,
		Confirm: `The failed lookup is what ended the run. The name is looked up among the Services, and the
			cluster's DNS Service is checked for ready endpoints.`,
		Fix: `Correct the name, with the namespace where it differs; or repair cluster DNS.`,
	},
	On: crashing | unready,
	Check: func(p *Pass) {
		clue := p.clue(logread.NameNotResolved)
		if clue == nil {
			return
		}
		host := cmp.Or(clue.Host, p.trace(clue).host)
		f := p.fromClue(fmt.Sprintf("%s does not resolve", cmp.Or(host, "a name")))
		name, _ := asServiceName(host, p.pod.Namespace)
		found := p.serviceNamed(host)
		service, exists := found.Get()
		switch {
		case name.internal && found.Absent():
			p.explainNoService(&f, name)
		case exists && !usesClusterDNS(p.pod):
			f.Summary += ", as the pod does not use cluster DNS"
			f.prove(p.here("spec", "dnsPolicy is %s and hostNetwork is %t", p.pod.Spec.DNSPolicy, p.pod.Spec.HostNetwork))
			f.advise(step("Set dnsPolicy to ClusterFirst, or ClusterFirstWithHostNet."))
		case usesClusterDNS(p.pod) && p.explainDNSDown(&f):
			f.Summary += ", as cluster DNS is down"
			if exists {
				f.prove(seen("service "+service.Namespace+"/"+service.Name, "%s exists", service.Name))
			}
		case exists:
			f.Confidence = report.Possible
			f.prove(seen("service "+service.Namespace+"/"+service.Name, "%s exists now", service.Name))
			f.advise(step("Check the name's suffix, and the pod's way to cluster DNS."))
		default:
			// It may be the name of a Service that was not read.
			if found.Unknown() {
				f.Confidence = report.Possible
			}
			f.advise(step("Correct the name. If it is right, check DNS's upstream servers."))
		}
		p.Report(f)
	},
}

func (p *Pass) explainNoService(f *Finding, name serviceName) {
	f.Summary = fmt.Sprintf("there is no Service %s to resolve", p.qualified(name.namespace, name.name))
	source := "service " + name.namespace + "/" + name.name
	byName := evidence.Named(name.name)
	meant, near := p.nearestName(evidence.Services.Type, name.namespace, name.name)
	switch elsewhere := evidence.Seen(p.Index(evidence.Services.Type, "", byName)); {
	case near:
		f.prove(seen(source, "%s has no %s; the nearest is %s", name.namespace, name.name, meant))
		f.advise(step("Use the name %s, or create Service %s.", meant, name.name))
	case len(elsewhere) > 0:
		f.prove(seen(source, "%s is in namespace %s, not in %s", name.name, elsewhere[0].Namespace, name.namespace))
		f.advise(step("Use the name %s.%s.", name.name, elsewhere[0].Namespace))
	default:
		f.prove(seen(source, "namespace %s has no Service %s", name.namespace, name.name))
		f.advise(step("Correct the name, or create Service %s.", name.name))
	}
}

// explainDNSDown reports whether cluster DNS is seen to be down, and adds why to a finding.
func (p *Pass) explainDNSDown(f *Finding) bool {
	dns := p.clusterDNS()
	if dns.Absent() {
		f.Culprit = evidence.Services.Ref("kube-system", "kube-dns")
		f.prove(seen("service kube-system", "no Service in kube-system serves port 53"))
		f.advise(step("Install cluster DNS, such as CoreDNS."))
		return true
	}
	service, read := dns.Get()
	if !read {
		return false
	}
	b := p.backendOf(service)
	if !p.down(b) {
		return false
	}
	f.Culprit = b.ref()
	p.explainOutage(f, b)
	return true
}
