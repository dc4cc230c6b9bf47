package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/report"
)

const mebibyte = 1 << 20

var howToMeasure = step("To measure the peak, run it with a generous limit and read memory.peak (cgroup v1: memory.max_usage_in_bytes) under /sys/fs/cgroup.")

func mebibytes(bytes int64) string { return fmt.Sprintf("%dMi", (bytes+mebibyte-1)/mebibyte) }

// memoryLimit is the container's limit, or else the pod's.
func (p *Pass) memoryLimit() (resource.Quantity, bool) {
	if limit, ok := p.container.Resources.Limits[corev1.ResourceMemory]; ok || p.pod.Spec.Resources == nil {
		return limit, ok
	}
	limit, ok := p.pod.Spec.Resources.Limits[corev1.ResourceMemory]
	return limit, ok
}

// heapFlag is a setting that caps a language runtime's heap.
type heapFlag struct {
	text, where string
	bytes       int64
}

var heapFlags = []struct {
	runtime string
	pattern *regexp.Regexp
	unit    int64
}{
	{"java", regexp.MustCompile(`(?:-Xmx|-XX:MaxHeapSize=)(\d+)([kKmMgG]?)`), 1},
	{"node", regexp.MustCompile(`--max[-_]old[-_]space[-_]size[= ](\d+)()`), mebibyte},
	{"php", regexp.MustCompile(`(?i)memory_limit=(\d+)([kmg]?)`), 1},
	{"go", regexp.MustCompile(`GOMEMLIMIT=(\d+)(?:([KMG])i)?B?`), 1},
}

// findHeapFlag looks in the command line and in every variable, since each image has its own for this.
// It takes any runtime's flag when none is named.
func (p *Pass) findHeapFlag(runtime string) (heapFlag, bool) {
	places := [][2]string{{"the command line", strings.Join(slices.Concat(p.container.Command, p.container.Args), " ")}}
	vars, _ := p.environment()
	for _, v := range vars {
		places = append(places, [2]string{v.name, v.name + "=" + v.value.Or("")})
	}
	for _, place := range places {
		for _, flag := range heapFlags {
			if all := flag.pattern.FindAllStringSubmatch(place[1], -1); all != nil && (runtime == "" || runtime == flag.runtime) {
				m := all[len(all)-1]
				n, _ := strconv.ParseInt(m[1], 10, 64)
				scale := map[string]int64{"": flag.unit, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[strings.ToLower(m[2])]
				return heapFlag{m[0], place[0], n * scale}, true
			}
		}
	}
	return heapFlag{}, false
}

// measuredUse is the most memory that this container uses now, in the pod or in
// a sibling, where the cluster has a metrics API.
func (p *Pass) measuredUse() (bytes int64, proof report.Evidence, ok bool) {
	// A sibling's name is the same prefix and one more word.
	related := func(name string) bool {
		suffix, ok := strings.CutPrefix(name, p.pod.GenerateName)
		return name == p.pod.Name || ok && p.pod.GenerateName != "" && !strings.Contains(suffix, "-")
	}
	for _, m := range evidence.Seen(evidence.PodMetrics.All(p.Reader, p.pod.Namespace)) {
		for _, c := range m.Containers {
			if used := c.Usage.Memory().Value(); c.Name == p.container.Name && used > bytes && related(m.Name) {
				bytes, ok = used, true
				proof = seen("metrics "+m.Namespace+"/"+m.Name+" "+c.Name, "%s uses %s now", m.Name, mebibytes(used))
			}
		}
	}
	return bytes, proof, ok
}
