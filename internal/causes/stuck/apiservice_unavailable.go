package stuck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var (
	failedConversion = regexp.MustCompile(`conversion webhook for ([\w.-]+)/\w+, Kind=(\w+) failed: (.*)`)
	failedDiscovery  = regexp.MustCompile(`(?:server APIs: |, )([a-z0-9.-]+)/(v\w+): `)
)

var apiserviceUnavailable = &rule.Cause{
	ID: "apiservice-unavailable",
	Doc: rule.Doc{
		Title: "A dead aggregated API or conversion webhook stops a namespace's deletion",
		Meaning: `A namespace goes only when every API has been asked for its objects. One APIService with no server, or one
			custom type that cannot be converted, holds every namespace that is deleted.`,
		Confirm:  `An APIService is not Available, or the namespace's condition names the API or the conversion webhook.`,
		Fix:      `Restore the server. If it was uninstalled, delete its APIService. Do not empty the namespace's finalizers, which strands its content.`,
		Statuses: []string{"Terminating"},
	},
	On:       rule.TerminatingObject,
	Explains: []report.Cause{"namespace-content-remains", "finalizer-pending"},
	Check: func(p *rule.Pass) {
		ns, ok := p.Object.(*corev1.Namespace)
		if !ok || len(ns.Spec.Finalizers) == 0 {
			return
		}
		if m := failedConversion.FindStringSubmatch(trueCondition(ns, corev1.NamespaceDeletionContentFailure)); m != nil {
			blameConversion(p, m[1], m[2], m[3])
			return
		}
		complaint := trueCondition(ns, corev1.NamespaceDeletionDiscoveryFailure)
		services := evidence.APIServices.All(p.Reader, "")
		// Of several that are down, the one that the namespace names comes first.
		for _, named := range []bool{true, false} {
			for _, api := range evidence.Seen(services) {
				i := slices.IndexFunc(api.Status.Conditions, func(c registrationv1.APIServiceCondition) bool {
					return c.Type == registrationv1.Available && c.Status == registrationv1.ConditionFalse
				})
				if i >= 0 && api.Spec.Service != nil && named == strings.Contains(complaint, " "+api.Spec.Group+"/"+api.Spec.Version+":") {
					blameAPI(p, api, api.Status.Conditions[i], named)
					return
				}
			}
		}
		if m := failedDiscovery.FindStringSubmatch(complaint); m != nil && !services.Pending() {
			name := m[2] + "." + m[1]
			if evidence.Find(services, func(api *registrationv1.APIService) bool { return api.Name == name }).Absent() {
				return
			}
			f := rule.Finding{Confidence: report.Likely, Culprit: evidence.APIServices.Ref("", name), Summary: fmt.Sprintf("APIService %s does not answer, so it cannot go", name)}
			f.AddEvidence(p.Evidencef("status", "%s", complaint))
			f.AddFix(fix.Kubectl(p, "See what is wrong with it:", "", "describe", kube.KubectlName(f.Culprit)))
			p.Report(f)
		}
	},
}

func blameAPI(p *rule.Pass, api *registrationv1.APIService, state registrationv1.APIServiceCondition, complainedOf bool) {
	f := rule.Finding{Confidence: report.Likely, Culprit: evidence.APIServices.Ref("", api.Name), Summary: fmt.Sprintf("APIService %s is down, so it cannot go", api.Name)}
	if complainedOf {
		f.Confidence = report.Confirmed
	}
	f.AddEvidence(rule.NewEvidence("apiservice", api.Name, "%s: %s", state.Reason, state.Message))
	if service, ok := evidence.Services.Get(p.Reader, api.Spec.Service.Namespace, api.Spec.Service.Name).Get(); ok {
		if b := kube.BackendOf(p, service); kube.ServiceDown(p, b) && len(evidence.Seen(b.Pods)) > 0 {
			blame.Service(p, &f, b)
		}
	}
	f.AddFix(fix.Kubectl(p, "Restore its server. If that was uninstalled for good:", "", "delete", kube.KubectlName(f.Culprit)))
	p.Report(f)
}

func blameConversion(p *rule.Pass, group, kind, reason string) {
	name := strings.ToLower(kind) + "s." + group
	for _, t := range evidence.Seen(p.NamespacedTypes()) {
		if t.GVK().Group == group && t.Kind == kind {
			name = t.Plural + "." + group
		}
	}
	f := rule.Finding{
		Confidence: report.Likely, Summary: fmt.Sprintf("the conversion webhook of %s is down, so it cannot go", name),
		Culprit: report.Ref{APIGroup: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: name},
	}
	f.AddEvidence(p.Evidencef("status", "%s", reason))
	f.AddFix(fix.Kubectl(p, "Restore the webhook that this names, until the objects are gone:", "", "get", "crd", name, "-o", "jsonpath={.spec.conversion.webhook.clientConfig.service}"))
	p.Report(f)
}
