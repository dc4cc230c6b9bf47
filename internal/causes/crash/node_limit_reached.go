package crash

import (
	"strings"

	"github.com/podcause/podcause/internal/logread"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/internal/rule/fix"
	"github.com/podcause/podcause/internal/rule/kube"
	"github.com/podcause/podcause/internal/rule/lastrun"
)

var nodeLimitReached = &rule.Cause{
	ID: "node-limit-reached",
	Doc: rule.Doc{
		Title: "The node is out of inotify instances, descriptors or process IDs",
		Meaning: `inotify limits are shared by all the pods that run as one user on a node, and their error reads "too many
			open files", which no ulimit cures. Descriptors and PIDs can also run out through a leak in the program.`,
		Confirm:  `The error ended the run. The report says so when the same workload is healthy on other nodes.`,
		Fix:      `Raise the setting on the node, or spread the pods.`,
		Statuses: []string{"CrashLoopBackOff", "Error"},
	},
	On: rule.Crashing,
	Check: func(p *rule.Pass) {
		clue := lastrun.StartClue(p, logread.LimitReached)
		if clue == nil {
			return
		}
		node := p.Pod.Spec.NodeName
		var f rule.Finding
		switch text := strings.ToLower(clue.Text); {
		case clue.Detail == logread.Inotify && (strings.Contains(text, "watches") || strings.Contains(text, "watchers") || strings.Contains(text, "no space")):
			f = lastrun.NewFinding(p, clue, node+" is out of inotify watches (fs.inotify.max_user_watches)")
			f.AddFix(fix.OnNode("See the limit, and raise it with sysctl -w.", node, "sysctl fs.inotify.max_user_watches"))
		case clue.Detail == logread.Inotify:
			f = lastrun.NewFinding(p, clue, node+" is out of inotify instances (fs.inotify.max_user_instances)")
			f.AddFix(fix.OnNode("See the limit, and raise it with sysctl -w.", node, "sysctl fs.inotify.max_user_instances"))
		case clue.Detail == logread.Processes:
			f = lastrun.NewFinding(p, clue, "it cannot start a process or thread: a PID limit is reached")
			f.AddFix(fix.Text("Raise the kubelet's podPidsLimit or kernel.pid_max on %s, or start fewer.", node))
		default:
			f = lastrun.NewFinding(p, clue, "it is out of file descriptors")
			f.AddFix(fix.Text("Raise the runtime's nofile limit or fs.file-max on %s, or close the leak.", node),
				fix.Text("If it was creating a file watcher, the limit is fs.inotify.max_user_instances."))
		}
		if clue.Detail == logread.Inotify {
			f.Culprit = kube.NodeOf(p, p.Pod).Ref()
		}
		p.Report(f)
	},
}
