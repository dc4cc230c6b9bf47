package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/podcause/podcause/internal/logread"
)

var heapSettings = map[string]string{
	"java": "-Xmx (or -XX:MaxRAMPercentage)", "node": "--max-old-space-size", "dotnet": "DOTNET_GCHeapHardLimit", "php": "memory_limit",
}

var heapExhausted = &Cause{
	ID: "heap-exhausted",
	Doc: Doc{
		Title: "A language runtime hits its own heap limit, below the container's",
		Meaning: `The runtime gave up, and the kernel killed nothing, so a higher container limit alone does not help.
			Node.js then exits 134 or 139, which looks like a segmentation fault. With no flag, a JVM takes a quarter of the limit.`,
		Confirm: `The runtime's own out-of-memory error ended the run. The report gives the flag, the limit and the measured use.`,
		Fix:     `Raise the heap to about three quarters of the container's limit, and the limit if that is not enough.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.clue(logread.HeapExhausted)
		if clue == nil {
			return
		}
		if p.reportOffHeap(clue) {
			return
		}
		setting := cmp.Or(heapSettings[clue.Name], "its heap limit")
		f := p.fromClue(cmp.Or(clue.Name, "the runtime") + " ran out of heap")
		heap, capped := p.findHeapFlag(clue.Name)
		if _, whole := p.environment(); !capped && whole {
			f.Summary += ", and the spec sets no size for it"
		}
		// GOMEMLIMIT is a soft limit, at which no allocation fails.
		if capped && heapSettings[clue.Name] != "" {
			f.Summary += fmt.Sprintf(", which %s caps", heap.text)
			f.prove(p.here("spec", "%s in %s allows %s", heap.text, heap.where, mebibytes(heap.bytes)))
			p.corroborate(&f)
		}
		switch limit, limited := p.memoryLimit().Get(); {
		case !limited:
			if p.memoryLimit().Absent() {
				f.prove(p.here("spec", "the container has no memory limit"))
			}
			f.advise(step("Raise %s.", setting))
		case heap.bytes < limit.Value()*3/4:
			f.prove(p.here("spec", "the container may use %s", limit.String()))
			f.advise(step("Raise %s to about %d megabytes.", setting, limit.Value()*3/4/mebibyte))
		default:
			f.advise(step("Raise %s, and the limit of %s with it.", setting, limit.String()))
		}
		if _, proof, measured := p.measuredUse(); measured {
			f.prove(proof)
		} else {
			f.advise(howToMeasure)
		}
		p.Report(f)
	},
}

// offHeapAreas are the parts of a JVM's memory that -Xmx does not size.
var offHeapAreas = []struct{ name, flag string }{
	{"metaspace", "-XX:MaxMetaspaceSize"},
	{"compressed class space", "-XX:CompressedClassSpaceSize"},
	{"direct buffer memory", "-XX:MaxDirectMemorySize"},
}

func (p *Pass) reportOffHeap(clue *logread.Clue) bool {
	for _, area := range offHeapAreas {
		if strings.Contains(strings.ToLower(clue.Text), area.name) {
			f := p.fromClue("java ran out of " + area.name + ", which is outside its heap")
			f.advise(step("Raise %s, and leave room for it under the container's limit.", area.flag))
			p.Report(f)
			return true
		}
	}
	return false
}
