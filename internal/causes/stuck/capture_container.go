package stuck

import (
	"slices"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/podstate"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/spec"
)

// containerProcesses is a running container as a node capture shows it.
type containerProcesses struct {
	nodeCapture
	// main is the process that the runtime signals. execs are the other processes that the runtime has started in the container.
	main  *capture.Process
	execs []*capture.Process
}

// processesOfContainer finds the processes of a container that is slow to stop.
func processesOfContainer(p *rule.Pass, c podstate.Container) (containerProcesses, bool) {
	s, ok := captureSinceDeletion(p)
	id := containerID(c.Status.ContainerID)
	if !ok || id == "" {
		return containerProcesses{}, false
	}
	roots := s.processesWhere(func(process *capture.Process) bool {
		parent := s.process(process.Parent)
		return process.ContainerID == id && (parent == nil || parent.ContainerID != id)
	})
	if len(roots) == 0 {
		return containerProcesses{}, false
	}
	i := slices.IndexFunc(roots, func(process *capture.Process) bool { return process.Init })
	if i < 0 {
		i = slices.Index(roots, slices.MaxFunc(roots, func(a, b *capture.Process) int { return int((a.Age - b.Age) / time.Millisecond) }))
	}
	main := roots[i]
	return containerProcesses{s, main, slices.Delete(roots, i, i+1)}, true
}

// hookProcess finds the running preStop command. A shell may have replaced
// itself with its script's last command, so a start at the deletion counts too.
func hookProcess(p *rule.Pass, in containerProcesses, command []string) (process *capture.Process, exact bool) {
	if i := slices.IndexFunc(in.execs, func(e *capture.Process) bool { return slices.Equal(e.Command, command) }); i >= 0 {
		// One that started recently may be a probe that runs the same script.
		return in.execs[i], in.execs[i].Age > kube.SlowShutdown/2
	}
	taken := in.Taken
	if taken.IsZero() {
		taken = p.Now
	}
	for _, e := range in.execs {
		if taken.Add(-e.Age).Sub(kube.DeletedAt(p)).Abs() < kube.SettleTime {
			script, _ := spec.ScriptOf(command)
			return e, len(e.Command) > 0 && strings.Contains(script+" "+strings.Join(command, " "), e.Command[len(e.Command)-1])
		}
	}
	return nil, false
}
