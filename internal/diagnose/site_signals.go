package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/podstate"
)

// inside is a running container as a node capture shows it.
type inside struct {
	site
	// main is the process that the runtime signals. execs are the others that it has started there.
	main  *capture.Process
	execs []*capture.Process
}

// lookInside finds the processes of a container that is slow to stop.
func (p *Pass) lookInside(c podstate.Container) (inside, bool) {
	s, ok := p.captureSinceDeletion()
	id := containerID(c.Status.ContainerID)
	if !ok || id == "" {
		return inside{}, false
	}
	roots := s.where(func(process *capture.Process) bool {
		parent := s.process(process.Parent)
		return process.ContainerID == id && (parent == nil || parent.ContainerID != id)
	})
	if len(roots) == 0 {
		return inside{}, false
	}
	i := slices.IndexFunc(roots, func(process *capture.Process) bool { return process.Init })
	if i < 0 {
		i = slices.Index(roots, slices.MaxFunc(roots, func(a, b *capture.Process) int { return int((a.Age - b.Age) / time.Millisecond) }))
	}
	main := roots[i]
	return inside{s, main, slices.Delete(roots, i, i+1)}, true
}

// hookProcess finds the running preStop command. A shell may have replaced
// itself with its script's last command, so a start at the deletion counts too.
func (p *Pass) hookProcess(in inside, command []string) (process *capture.Process, exact bool) {
	if i := slices.IndexFunc(in.execs, func(e *capture.Process) bool { return slices.Equal(e.Command, command) }); i >= 0 {
		// A young one may be a probe that runs the same script.
		return in.execs[i], in.execs[i].Age > longDrain/2
	}
	taken := in.Taken
	if taken.IsZero() {
		taken = p.now
	}
	for _, e := range in.execs {
		if taken.Add(-e.Age).Sub(p.deletedAt()).Abs() < settleTime {
			script, _ := scriptOf(command)
			return e, len(e.Command) > 0 && strings.Contains(script+" "+strings.Join(command, " "), e.Command[len(e.Command)-1])
		}
	}
	return nil, false
}
