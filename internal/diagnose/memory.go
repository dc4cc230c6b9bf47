package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/report"
)

const mebibyte = 1 << 20

var howToMeasure = step("To measure the peak, run it with a generous limit and read memory.peak (cgroup v1: memory.max_usage_in_bytes) under /sys/fs/cgroup.")

func mebibytes(bytes int64) string { return fmt.Sprintf("%dMi", (bytes+mebibyte-1)/mebibyte) }

// memoryLimit is the limit that is in force on the container. It is Absent if there is seen to be none.
func (p *Pass) memoryLimit() evidence.Fact[resource.Quantity] {
	return memoryLimitOf(p.pod, *p.container)
}

// memoryLimitOf takes the lower of a container's limit and its pod's. The status comes
// first, since after an in-place resize the spec holds only what is asked for.
func memoryLimitOf(pod *corev1.Pod, c podstate.Container) evidence.Fact[resource.Quantity] {
	if c.Status.Resources == nil && resizing(pod) {
		return evidence.Fact[resource.Quantity]{Why: "a resize is under way"}
	}
	switch limit := lowerLimit(cmp.Or(c.Status.Resources, &c.Resources), podResources(pod)); {
	case !limit.IsZero():
		return evidence.Known(limit)
	case evidence.ShowsUnset(pod):
		return evidence.Fact[resource.Quantity]{State: evidence.Absent}
	}
	return evidence.Fact[resource.Quantity]{Why: shownInPart}
}

// lowerLimit is the lower of a container's memory limit and its pod's, or zero if neither has one.
func lowerLimit(own, shared *corev1.ResourceRequirements) resource.Quantity {
	limit := *own.Limits.Memory()
	if shared != nil && !shared.Limits.Memory().IsZero() && (limit.IsZero() || shared.Limits.Memory().Cmp(limit) < 0) {
		return *shared.Limits.Memory()
	}
	return limit
}

// podResources is what is set for the pod as a whole, or nil.
func podResources(pod *corev1.Pod) *corev1.ResourceRequirements {
	if pod.Spec.Resources == nil {
		return nil
	}
	return cmp.Or(pod.Status.Resources, pod.Spec.Resources)
}

// resizing reports whether the spec's resources may not be in force.
func resizing(pod *corev1.Pod) bool {
	return podstate.Condition(pod, corev1.PodResizePending) != nil || podstate.Condition(pod, corev1.PodResizeInProgress) != nil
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
