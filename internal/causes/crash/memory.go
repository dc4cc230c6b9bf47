package crash

import (
	"strings"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/report"
)

var howToMeasure = fix.Text("To measure the peak, run the container with a high limit and read memory.peak (cgroup v1: memory.max_usage_in_bytes) under /sys/fs/cgroup.")

// measuredUse is the most memory that this container uses now, in this pod or in another replica, if the cluster has a metrics API.
func measuredUse(p *rule.Pass) (bytes int64, proof report.Evidence, ok bool) {
	// A replica's name is the same prefix and one more word.
	related := func(name string) bool {
		suffix, ok := strings.CutPrefix(name, p.Pod.GenerateName)
		return name == p.Pod.Name || ok && p.Pod.GenerateName != "" && !strings.Contains(suffix, "-")
	}
	for _, m := range evidence.Seen(evidence.PodMetrics.All(p.Reader, p.Pod.Namespace)) {
		for _, c := range m.Containers {
			if used := c.Usage.Memory().Value(); c.Name == p.Container.Name && used > bytes && related(m.Name) {
				bytes, ok = used, true
				proof = rule.NewEvidence("metrics", m.Namespace+"/"+m.Name+" "+c.Name, "%s uses %s now", m.Name, spec.Mebibytes(used))
			}
		}
	}
	return bytes, proof, ok
}
