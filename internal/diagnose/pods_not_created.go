package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/admission"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/report"
)

var (
	overQuota      = regexp.MustCompile(`(?:exceeded|failed) quota: ([^,:\s]+)`)
	missingAccount = regexp.MustCompile(`serviceaccount "([^"]+)" not found`)
	podSecurity    = regexp.MustCompile(`violates PodSecurity "([^"]+)"`)
	missingClass   = regexp.MustCompile(`no (PriorityClass) with name (\S+)|(RuntimeClass) "([^"]+)" not found`)
	refusalPrefix  = regexp.MustCompile(`^.*?(?:is forbidden|is invalid|Error creating|error): (?:pods "[^"]*" is forbidden: )?`)
)

var podsNotCreated = &Cause{
	ID: "pods-not-created",
	Doc: Doc{
		Title:   "A workload has too few pods, because their creation is refused",
		Meaning: `There is no pod to look at. A quota, a missing ServiceAccount, Pod Security, a LimitRange, a webhook or a policy turns its controller down.`,
		Confirm: `The workload is short of pods, and its ReplicaFailure condition or a recent FailedCreate Event holds the refusal.`,
		Fix:     `Meet the rule, or change it. The controller retries by itself, up to 17 minutes apart.`,
	},
	On: podless,
	Check: func(p *Pass) {
		source, message := p.creationFailure()
		// A namespace that is being deleted refuses everything, and is reported itself.
		if message == "" || strings.Contains(message, "because it is being terminated") {
			return
		}
		namespace := p.ref.Namespace
		f := Finding{Confidence: report.Confirmed, Summary: "its pods are refused"}
		if source == "event" {
			f.Confidence = report.Likely
		}
		f.prove(p.here(source, "%s", refusalPrefix.ReplaceAllString(message, "")))
		if m := overQuota.FindStringSubmatch(message); m != nil {
			f.Summary, f.Culprit = "quota "+m[1]+" refuses its pods", report.Ref{Kind: "ResourceQuota", Namespace: namespace, Name: m[1]}
			if strings.Contains(message, "must specify") {
				f.Culprit = report.Ref{}
				f.advise(step("Set the requests and limits that the quota counts."))
			} else {
				f.advise(p.kubectl("Request less, or raise the quota:", namespace, "describe", argument(f.Culprit)))
			}
		} else if m := missingAccount.FindStringSubmatch(message); m != nil {
			f.Summary = "its pods need ServiceAccount " + m[1] + ", which does not exist"
			f.advise(p.kubectl("Correct the name, or create it:", namespace, "create", "serviceaccount", m[1]))
		} else if m := podSecurity.FindStringSubmatch(message); m != nil {
			f.Summary = fmt.Sprintf("its pods violate the namespace's PodSecurity level %s", m[1])
			f.advise(step("Set the securityContext that the message lists."))
		} else if m := missingClass.FindStringSubmatch(message); m != nil {
			f.Summary = fmt.Sprintf("its pods need %s %s, which does not exist", m[1]+m[3], m[2]+m[4])
			f.advise(step("Correct the name, or create it."))
		} else if refusal, ok := admission.ParseRefusal(message); ok {
			p.blameAdmission(&f, refusal, "its pods")
		} else {
			f.advise(step("Change the pod template as the message asks."))
		}
		p.Report(f)
	},
}

func (p *Pass) creationFailure() (source, message string) {
	switch p.object.(type) {
	case *appsv1.Deployment, *appsv1.ReplicaSet, *corev1.ReplicationController:
		return "status", creationRefusal(p.object)
	}
	// A later success shows that the refusal is over.
	e := newest(p.Events(p.kind, p.ref.Namespace, p.ref.Name, p.object.GetUID()).Value, func(e *corev1.Event) bool {
		return e.Reason == "FailedCreate" || e.Reason == "SuccessfulCreate" && !strings.Contains(e.Message, "Claim")
	})
	if e != nil && e.Reason == "FailedCreate" {
		return "event", messageOf(e)
	}
	return "", ""
}

// creationRefusal reads the refusal from the status of the workloads that keep it there.
func creationRefusal(workload evidence.Object) string {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		if i := slices.IndexFunc(w.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "FailedCreate" }); i >= 0 {
			return w.Status.Conditions[i].Message
		}
	case *appsv1.ReplicaSet:
		if i := slices.IndexFunc(w.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Reason == "FailedCreate" }); i >= 0 {
			return w.Status.Conditions[i].Message
		}
	case *corev1.ReplicationController:
		if i := slices.IndexFunc(w.Status.Conditions, func(c corev1.ReplicationControllerCondition) bool { return c.Reason == "FailedCreate" }); i >= 0 {
			return w.Status.Conditions[i].Message
		}
	}
	return ""
}

// blameAdmission completes a finding on a write that a controller was seen to be refused.
func (p *Pass) blameAdmission(f *Finding, refusal admission.Refusal, what string) {
	if refusal.Kind == admission.PolicyDenied {
		f.Summary, f.Culprit = fmt.Sprintf("policy %s refuses %s", refusal.Name, what), admissionRef(policyKind, refusal.Name)
		f.advise(step("Meet policy %s, or exempt this case from it.", refusal.Name))
		return
	}
	hook, found := admission.Find(refusal.Name, evidence.MutatingWebhooks.All(p.Reader, "").Value, evidence.ValidatingWebhooks.All(p.Reader, "").Value)
	if found {
		f.Culprit = admissionRef(hook.Kind, hook.Configuration)
	}
	if refusal.Kind != admission.CallFailed {
		f.Summary = fmt.Sprintf("webhook %s refuses %s", refusal.Name, what)
		f.advise(step("Meet the rule of webhook %s, or exempt this case from it.", refusal.Name))
		return
	}
	f.Summary = fmt.Sprintf("dead webhook %s blocks %s", refusal.Name, what)
	if service := hook.Client.Service; found && service != nil && p.kind == evidence.Namespaces.Type && service.Namespace == p.ref.Name {
		f.prove(seen("webhook "+hook.Configuration, "its Service %s is in this namespace, where nothing can be created any more", service.Name))
		f.advise(p.kubectl("Its server cannot come back, so delete its configuration. This turns off every webhook in it:", "", "delete", argument(f.Culprit)))
		return
	}
	if !found || !p.explainSilence(f, hook) {
		f.advise(step("Repair the server or the certificate of webhook %s.", refusal.Name))
	}
}
