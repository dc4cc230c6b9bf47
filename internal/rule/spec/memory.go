package spec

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
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
)

// Mebibyte is 1Mi in bytes.
const Mebibyte = 1 << 20

// Mebibytes writes an amount in Mi, rounded up.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%dMi", (bytes+Mebibyte-1)/Mebibyte) }

// MemoryLimit is the limit that is in force on the container. It is Absent if the pod shows that there is none.
func MemoryLimit(p *rule.Pass) evidence.Fact[resource.Quantity] {
	return MemoryLimitOf(p.Pod, *p.Container)
}

// MemoryLimitOf takes the lower of a container's limit and its pod's. The status comes
// first, since after an in-place resize the spec holds only what is asked for.
func MemoryLimitOf(pod *corev1.Pod, c podstate.Container) evidence.Fact[resource.Quantity] {
	if c.Status.Resources == nil && resizing(pod) {
		return evidence.Fact[resource.Quantity]{Why: "a resize is in progress"}
	}
	switch limit := LowerLimit(cmp.Or(c.Status.Resources, &c.Resources), podResources(pod)); {
	case !limit.IsZero():
		return evidence.Known(limit)
	case evidence.ShowsUnset(pod):
		return evidence.Fact[resource.Quantity]{State: evidence.Absent}
	}
	return evidence.Fact[resource.Quantity]{Why: kube.ShownInPart}
}

// LowerLimit is the lower of a container's memory limit and its pod's, or zero if neither has one.
func LowerLimit(own, shared *corev1.ResourceRequirements) resource.Quantity {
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

// HeapFlag is a setting that caps a language runtime's heap.
type HeapFlag struct {
	Text, Where string
	Bytes       int64
}

var heapFlags = []struct {
	runtime string
	pattern *regexp.Regexp
	unit    int64
}{
	{"java", regexp.MustCompile(`(?:-Xmx|-XX:MaxHeapSize=)(\d+)([kKmMgG]?)`), 1},
	{"node", regexp.MustCompile(`--max[-_]old[-_]space[-_]size[= ](\d+)()`), Mebibyte},
	{"php", regexp.MustCompile(`(?i)memory_limit=(\d+)([kmg]?)`), 1},
	{"go", regexp.MustCompile(`GOMEMLIMIT=(\d+)(?:([KMG])i)?B?`), 1},
}

// FindHeapFlag looks in the command line and in every variable, since images use different variables for this.
// It takes any runtime's flag when none is named.
func FindHeapFlag(p *rule.Pass, runtime string) (HeapFlag, bool) {
	places := [][2]string{{"the command line", strings.Join(slices.Concat(p.Container.Command, p.Container.Args), " ")}}
	vars, _ := Environment(p)
	for _, v := range vars {
		places = append(places, [2]string{v.Name, v.Name + "=" + v.Value.Or("")})
	}
	for _, place := range places {
		for _, flag := range heapFlags {
			if all := flag.pattern.FindAllStringSubmatch(place[1], -1); all != nil && (runtime == "" || runtime == flag.runtime) {
				m := all[len(all)-1]
				n, _ := strconv.ParseInt(m[1], 10, 64)
				scale := map[string]int64{"": flag.unit, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[strings.ToLower(m[2])]
				return HeapFlag{m[0], place[0], n * scale}, true
			}
		}
	}
	return HeapFlag{}, false
}
