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
		Title: "Too many open files: out of inotify instances, file descriptors or process IDs",
		Meaning: `The pod shows CrashLoopBackOff or Error. All pods that run as the same user on a node share the inotify limits. The error then reads "too
			many open files", but a higher ulimit does not help. A leak in the program can also use up file descriptors or process IDs.`,
		Confirm:  `The container ended with that error. The report notes if the same workload is healthy on other nodes.`,
		Fix:      `Raise the limit on the node, or spread the pods over more nodes.`,
		Statuses: []string{"CrashLoopBackOff", "Error", "RunContainerError", "StartError"},
	},
	On: rule.Crashing,
	Check: func(p *rule.Pass) {
		clue := lastrun.StartClue(p, logread.LimitReached)
		if clue == nil {
			return
		}
		node := p.Pod.Spec.NodeName
		var f rule.Finding
		switch clue.Detail {
		case logread.Inotify:
			what := "instances"
			if text := strings.ToLower(clue.Text); strings.Contains(text, "watches") || strings.Contains(text, "watchers") || strings.Contains(text, "no space") {
				what = "watches"
			}
			f = lastrun.NewFinding(p, clue, node+" is out of inotify "+what+" (fs.inotify.max_user_"+what+")")
			f.Culprit = kube.NodeOf(p, p.Pod).Ref()
			f.AddFix(fix.OnNode("Check the current limit, then raise it with sysctl -w.", node, "sysctl fs.inotify.max_user_"+what))
		case logread.Processes:
			f = lastrun.NewFinding(p, clue, "the container cannot start a process or thread, because a PID limit is reached")
			f.AddFix(fix.Text("Raise the kubelet's podPidsLimit or kernel.pid_max on %s, or make the program start fewer processes and threads.", node))
		default:
			f = lastrun.NewFinding(p, clue, "the container is out of file descriptors (too many open files)")
			f.AddFix(fix.Text("Raise the container runtime's nofile limit or fs.file-max on %s, or fix the leak in the program.", node),
				fix.Text("If the program was creating a file watcher, raise fs.inotify.max_user_instances instead."))
		}
		p.Report(f)
	},
}
