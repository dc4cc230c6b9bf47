package stuck

import (
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// noteLostNode warns that a pod which only its finalizers hold may not have stopped.
func noteLostNode(p *rule.Pass, f *rule.Finding) {
	if p.Pod != nil && kube.NodeOf(p, p.Pod).Lost() {
		f.AddEvidence(kube.DescribeNode(p, kube.NodeOf(p, p.Pod)))
		f.AddFix(fix.Text("Make sure that %s is off before the pod goes: it may still run there.", p.Pod.Spec.NodeName))
	}
}

// sharedDataEvidence is the evidence on what a second copy of the pod would share with the first.
func sharedDataEvidence(p *rule.Pass) []report.Evidence {
	if p.Pod == nil {
		return nil
	}
	var volumes []string
	for _, v := range p.Pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			volumes = append(volumes, "claim "+v.PersistentVolumeClaim.ClaimName)
		case v.ConfigMap == nil && v.Secret == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil && v.Image == nil:
			volumes = append(volumes, "volume "+v.Name)
		}
	}
	switch {
	case kube.InStatefulSet(p.Pod):
		return []report.Evidence{p.Evidencef("spec", "StatefulSet %s would reuse %s", kube.OwnerOf(p.Pod).Name, phrase.List(append([]string{"its name"}, volumes...)))}
	case len(volumes) > 0:
		return []report.Evidence{p.Evidencef("spec", "it may still write to %s", phrase.List(volumes))}
	}
	return nil
}
