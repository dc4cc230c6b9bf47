package stuck

import (
	"fmt"

	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/report"
)

// noteLostNode warns that a pod which waits for its finalizers may still be running on a lost node.
func noteLostNode(p *rule.Pass, f *rule.Finding) {
	if p.Pod != nil && kube.NodeOf(p, p.Pod).Lost() {
		f.AddEvidence(kube.DescribeNode(p, kube.NodeOf(p, p.Pod)))
		f.AddFix(fix.Text("Make sure that %s is powered off before the pod is removed. The pod may still be running there.", p.Pod.Spec.NodeName))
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
			volumes = append(volumes, "PVC "+v.PersistentVolumeClaim.ClaimName)
		case v.ConfigMap == nil && v.Secret == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil && v.Image == nil:
			volumes = append(volumes, fmt.Sprintf("volume %q", v.Name))
		}
	}
	switch {
	case kube.InStatefulSet(p.Pod):
		return []report.Evidence{p.Evidencef("spec", "StatefulSet %s would reuse %s", kube.OwnerOf(p.Pod).Name, phrase.List(append([]string{"the pod's name"}, volumes...)))}
	case len(volumes) > 0:
		return []report.Evidence{p.Evidencef("spec", "the pod may still be writing to %s", phrase.List(volumes))}
	}
	return nil
}
