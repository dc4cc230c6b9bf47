package crash

import (
	"fmt"
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/blame"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

var (
	overQuota      = regexp.MustCompile(`(?:exceeded|failed) quota: ([^,:\s]+)`)
	missingAccount = regexp.MustCompile(`serviceaccount "([^"]+)" not found`)
	podSecurity    = regexp.MustCompile(`violates PodSecurity "([^"]+)"`)
	missingClass   = regexp.MustCompile(`no (PriorityClass) with name (\S+)|(RuntimeClass) "([^"]+)" not found`)
	refusalPrefix  = regexp.MustCompile(`^.*?(?:is forbidden|is invalid|Error creating|error): (?:pods "[^"]*" is forbidden: )?`)
)

var podsNotCreated = &rule.Cause{
	ID: "pods-not-created",
	Doc: rule.Doc{
		Title: "FailedCreate: the workload's pods cannot be created",
		Meaning: `kubectl get pods shows too few pods, or none, because the API server refuses to create them. The reason is a ResourceQuota, a missing
			ServiceAccount, Pod Security, a LimitRange, an admission webhook or an admission policy.`,
		Confirm: `The workload has too few pods, and its ReplicaFailure condition or a recent FailedCreate Event contains the refusal.`,
		Fix:     `Change the pod template to meet the rule, or change the rule. The controller retries by itself, up to 17 minutes apart.`,
	},
	On: rule.MissingPods,
	Check: func(p *rule.Pass) {
		source, message := creationFailure(p)
		// A namespace that is being deleted refuses everything, and is reported itself.
		if message == "" || strings.Contains(message, "because it is being terminated") {
			return
		}
		namespace := p.Ref.Namespace
		f := rule.Finding{Confidence: report.Confirmed, Summary: "the API server refuses to create the pods"}
		if source == "event" {
			f.Confidence = report.Likely
			// The success that followed may be among the Events that were not read.
			if !p.Events(p.Type, namespace, p.Ref.Name, p.Object.GetUID()).Present() {
				f.Confidence = report.Possible
			}
		}
		f.AddEvidence(p.Evidencef(source, "%s", refusalPrefix.ReplaceAllString(message, "")))
		if m := overQuota.FindStringSubmatch(message); m != nil {
			f.Summary, f.Culprit = "ResourceQuota "+m[1]+" refuses new pods", report.Ref{Kind: "ResourceQuota", Namespace: namespace, Name: m[1]}
			if strings.Contains(message, "must specify") {
				f.Culprit = report.Ref{}
				f.AddFix(fix.Text("In the pod template, set the requests and limits that the ResourceQuota requires."))
			} else {
				f.AddFix(fix.Kubectl(p, "Lower the pods' requests or limits, or raise the quota:", namespace, "describe", kube.KubectlName(f.Culprit)))
			}
		} else if m := missingAccount.FindStringSubmatch(message); m != nil {
			f.Summary = "the pods need ServiceAccount " + m[1] + ", which does not exist"
			f.AddFix(fix.Kubectl(p, "Correct serviceAccountName, or create the ServiceAccount:", namespace, "create", "serviceaccount", m[1]))
		} else if m := podSecurity.FindStringSubmatch(message); m != nil {
			f.Summary = fmt.Sprintf("the pods violate the namespace's PodSecurity level %s", m[1])
			f.AddFix(fix.Text("In the pod template, change the settings that the quoted message lists."))
		} else if m := missingClass.FindStringSubmatch(message); m != nil {
			f.Summary = fmt.Sprintf("the pods need %s %s, which does not exist", m[1]+m[3], m[2]+m[4])
			f.AddFix(fix.Text("Correct the name in the pod template, or create the %s.", m[1]+m[3]))
		} else if refusal, ok := admission.ParseRefusal(message); ok {
			blame.Admission(p, &f, refusal, "new pods")
		} else {
			f.AddFix(fix.Text("Change the pod template as the quoted message requires."))
		}
		p.Report(f)
	},
}

func creationFailure(p *rule.Pass) (source report.SourceKind, message string) {
	switch p.Object.(type) {
	case *appsv1.Deployment, *appsv1.ReplicaSet, *corev1.ReplicationController:
		return "status", kube.CreationRefusal(p.Object)
	}
	// A later success shows that pods are no longer refused.
	e := kube.NewestEvent(p.Events(p.Type, p.Ref.Namespace, p.Ref.Name, p.Object.GetUID()), func(e *corev1.Event) bool {
		return e.Reason == "FailedCreate" || e.Reason == "SuccessfulCreate" && !strings.Contains(e.Message, "Claim")
	})
	if e != nil && e.Reason == "FailedCreate" {
		return "event", kube.EventMessage(e)
	}
	return "", ""
}
