package crash

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/lastrun"
	"github.com/podcause/podcause/internal/rule/spec"
	"github.com/podcause/podcause/internal/specdiff"
)

var heapSettings = map[string]string{
	"java": "-Xmx (or -XX:MaxRAMPercentage)", "node": "--max-old-space-size", "dotnet": "DOTNET_GCHeapHardLimit", "php": "memory_limit",
}

var heapExhausted = &rule.Cause{
	ID: "heap-exhausted",
	Doc: rule.Doc{
		Title: "Out of heap: OutOfMemoryError, or JavaScript heap out of memory",
		Meaning: `The pod shows CrashLoopBackOff or Error, not OOMKilled. The language runtime hit its own heap limit, so a higher container limit alone may
			not help. Node.js then exits 134 or 139, which looks like a segmentation fault. By default, a JVM's heap is a quarter of the limit.`,
		Confirm:  `The log ends with the runtime's own out-of-memory error. The report gives the heap flag, the memory limit and the measured use, if known.`,
		Fix:      `Raise the heap size to about three quarters of the container's memory limit. If that is not enough, raise both.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On:         rule.Crashing,
	SpecFields: specdiff.Env,
	Check: lastrun.OnClue(logread.HeapExhausted, func(p *rule.Pass, clue *logread.Clue) {
		for _, area := range offHeapAreas {
			if strings.Contains(strings.ToLower(clue.Text), area.name) {
				f := lastrun.NewFinding(p, clue, "java ran out of "+area.name+", which is outside its heap")
				f.AddFix(fix.Text("Raise %s, and leave room for it within the container's memory limit.", area.flag))
				p.Report(f)
				return
			}
		}
		setting := cmp.Or(heapSettings[clue.Name], "the program's heap limit")
		f := lastrun.NewFinding(p, clue, strings.TrimSuffix("the program "+clue.Name, " ")+" ran out of heap memory")
		heap, capped := spec.FindHeapFlag(p, clue.Name)
		if _, whole := spec.Environment(p); !capped && whole {
			f.Summary += ", and the spec sets no heap size"
		}
		// GOMEMLIMIT is a soft limit, at which no allocation fails.
		if capped && heapSettings[clue.Name] != "" {
			f.Summary += fmt.Sprintf(", which is limited by %s", heap.Text)
			f.AddEvidence(p.Evidencef("spec", "%s in %s allows a heap of %s", heap.Text, heap.Where, spec.Mebibytes(heap.Bytes)))
			lastrun.Confirm(p, &f)
		}
		switch limit, limited := spec.MemoryLimit(p).Get(); {
		case !limited:
			if spec.MemoryLimit(p).Absent() {
				f.AddEvidence(p.Evidencef("spec", "the container has no memory limit"))
			}
			f.AddFix(fix.Text("Raise %s.", setting))
		case heap.Bytes < limit.Value()*3/4:
			f.AddEvidence(p.Evidencef("spec", "the container's memory limit is %s", limit.String()))
			f.AddFix(fix.Text("Raise %s to about %d megabytes.", setting, limit.Value()*3/4/spec.Mebibyte))
		default:
			f.AddFix(fix.Text("Raise %s, and also raise the container's memory limit of %s.", setting, limit.String()))
		}
		if _, proof, measured := measuredUse(p); measured {
			f.AddEvidence(proof)
		} else {
			f.AddFix(howToMeasure)
		}
		p.Report(f)
	}),
}

// offHeapAreas are the parts of a JVM's memory that -Xmx does not size.
var offHeapAreas = []struct{ name, flag string }{
	{"metaspace", "-XX:MaxMetaspaceSize"},
	{"compressed class space", "-XX:CompressedClassSpaceSize"},
	{"direct buffer memory", "-XX:MaxDirectMemorySize"},
}
