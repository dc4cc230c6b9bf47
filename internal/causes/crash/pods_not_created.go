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
		Title:   "A workload has too few pods, because their creation is refused",
		Meaning: `There is no pod to look at. A quota, a missing ServiceAccount, Pod Security, a LimitRange, a webhook or a policy turns its controller down.`,
		Confirm: `The workload is short of pods, and its ReplicaFailure condition or a recent FailedCreate Event holds the refusal.`,
		Fix:     `Meet the rule, or change it. The controller retries by itself, up to 17 minutes apart.`,
	},
	On: rule.MissingPods,
	Check: func(p *rule.Pass) {
		source, message := creationFailure(p)
		// A namespace that is being deleted refuses everything, and is reported itself.
		if message == "" || strings.Contains(message, "because it is being terminated") {
			return
		}
		namespace := p.Ref.Namespace
		f := rule.Finding{Confidence: report.Confirmed, Summary: "its pods are refused"}
		if source == "event" {
			f.Confidence = report.Likely
			// The success that followed may be among the Events that were not read.
			if !p.Events(p.Type, namespace, p.Ref.Name, p.Object.GetUID()).Present() {
				f.Confidence = report.Possible
			}
		}
		f.AddEvidence(p.Evidencef(source, "%s", refusalPrefix.ReplaceAllString(message, "")))
		if m := overQuota.FindStringSubmatch(message); m != nil {
			f.Summary, f.Culprit = "quota "+m[1]+" refuses its pods", report.Ref{Kind: "ResourceQuota", Namespace: namespace, Name: m[1]}
			if strings.Contains(message, "must specify") {
				f.Culprit = report.Ref{}
				f.AddFix(fix.Text("Set the requests and limits that the quota counts."))
			} else {
				f.AddFix(fix.Kubectl(p, "Request less, or raise the quota:", namespace, "describe", kube.KubectlName(f.Culprit)))
			}
		} else if m := missingAccount.FindStringSubmatch(message); m != nil {
			f.Summary = "its pods need ServiceAccount " + m[1] + ", which does not exist"
			f.AddFix(fix.Kubectl(p, "Correct the name, or create it:", namespace, "create", "serviceaccount", m[1]))
		} else if m := podSecurity.FindStringSubmatch(message); m != nil {
			f.Summary = fmt.Sprintf("its pods violate the namespace's PodSecurity level %s", m[1])
			f.AddFix(fix.Text("Set the securityContext that the message lists."))
		} else if m := missingClass.FindStringSubmatch(message); m != nil {
			f.Summary = fmt.Sprintf("its pods need %s %s, which does not exist", m[1]+m[3], m[2]+m[4])
			f.AddFix(fix.Text("Correct the name, or create it."))
		} else if refusal, ok := admission.ParseRefusal(message); ok {
			blame.Admission(p, &f, refusal, "its pods")
		} else {
			f.AddFix(fix.Text("Change the pod template as the message asks."))
		}
		p.Report(f)
	},
}

func creationFailure(p *rule.Pass) (source report.SourceKind, message string) {
	switch p.Object.(type) {
	case *appsv1.Deployment, *appsv1.ReplicaSet, *corev1.ReplicationController:
		return "status", kube.CreationRefusal(p.Object)
	}
	// A later success shows that the refusal is over.
	e := kube.NewestEvent(p.Events(p.Type, p.Ref.Namespace, p.Ref.Name, p.Object.GetUID()), func(e *corev1.Event) bool {
		return e.Reason == "FailedCreate" || e.Reason == "SuccessfulCreate" && !strings.Contains(e.Message, "Claim")
	})
	if e != nil && e.Reason == "FailedCreate" {
		return "event", kube.EventMessage(e)
	}
	return "", ""
}
