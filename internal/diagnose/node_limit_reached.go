package diagnose

import (
	"strings"

	"github.com/podcause/podcause/internal/logread"
)

var nodeLimitReached = &Cause{
	ID: "node-limit-reached",
	Doc: Doc{
		Title: "The node is out of inotify instances, descriptors or process IDs",
		Meaning: `inotify limits are shared by all the pods that run as one user on a node, and their error reads "too many
			open files", which no ulimit cures. Descriptors and PIDs can also run out through a leak in the program.`,
		Confirm: `The error ended the run. The report says so when the same workload is healthy on other nodes.`,
		Fix:     `Raise the setting on the node, or spread the pods.`,
	},
	On: crashing,
	Check: func(p *Pass) {
		clue := p.startClue(logread.LimitReached)
		if clue == nil {
			return
		}
		node := p.pod.Spec.NodeName
		var f Finding
		switch text := strings.ToLower(clue.Text); {
		case clue.Detail == logread.Inotify && (strings.Contains(text, "watches") || strings.Contains(text, "watchers") || strings.Contains(text, "no space")):
			f = p.fromClue(node + " is out of inotify watches (fs.inotify.max_user_watches)")
			f.advise(onNode("See the limit, and raise it with sysctl -w.", node, "sysctl fs.inotify.max_user_watches"))
		case clue.Detail == logread.Inotify:
			f = p.fromClue(node + " is out of inotify instances (fs.inotify.max_user_instances)")
			f.advise(onNode("See the limit, and raise it with sysctl -w.", node, "sysctl fs.inotify.max_user_instances"))
		case clue.Detail == logread.Processes:
			f = p.fromClue("it cannot start a process or thread: a PID limit is reached")
			f.advise(step("Raise the kubelet's podPidsLimit or kernel.pid_max on %s, or start fewer.", node))
		default:
			f = p.fromClue("it is out of file descriptors")
			f.advise(step("Raise the runtime's nofile limit or fs.file-max on %s, or close the leak.", node),
				step("If it was creating a file watcher, the limit is fs.inotify.max_user_instances."))
		}
		if clue.Detail == logread.Inotify {
			f.Culprit = p.nodeOf(p.pod).ref()
		}
		p.Report(f)
	},
}
