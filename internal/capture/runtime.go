package capture

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const containerdSocket = "/run/containerd/containerd.sock"

// findRuntime tells the runtime from the node's own processes, and marks the sandboxes.
func (p *parser) findRuntime() {
	named := map[string][]*Process{}
	sandboxes := map[string]bool{}
	socket, dockerRunsPods := "", false
	for _, process := range p.Processes {
		if process.PodUID == "" {
			named[process.Name] = append(named[process.Name], process)
		} else if parent := p.processes[process.Parent]; parent != nil && parent.Monitor && flag(parent, "namespace") == "moby" {
			dockerRunsPods = true
		}
		// A pod's containers share the shim that was started for its sandbox.
		if process.Monitor && flag(process, "namespace") == "k8s.io" {
			sandboxes[flag(process, "id")] = true
			socket = cmp.Or(socket, flag(process, "address"))
		}
	}
	for _, process := range p.Processes {
		id := process.ContainerID
		process.Sandbox = id != "" && p.Containers[id] == "" && (sandboxes[id] || process.Name == "pause")
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return len(named[name]) > 0 })
	}
	endpoint := ""
	if kubelet := p.processes[p.kubelet]; kubelet != nil {
		endpoint = strings.TrimPrefix(flag(kubelet, "container-runtime-endpoint"), "unix://")
	}

	r := &p.Runtime
	var daemons []string
	switch {
	case dockerRunsPods || socket == "" && has("cri-dockerd"):
		r.Engine, r.Unit, daemons = Docker, "docker", []string{"dockerd", "cri-dockerd", "containerd"}
		r.Stop = p.command("docker", "kill")
	case socket == "" && has("crio"):
		r.Engine, r.Unit, daemons = CRIO, "crio", []string{"crio"}
		r.Stop = p.crictl(endpoint, "/run/crio/crio.sock")
	case socket != "" || has("containerd"):
		r.Engine, daemons = Containerd, []string{"containerd"}
		p.findContainerd(cmp.Or(socket, endpoint), has)
	case !has("kubelet", "kubelite", "k3s", "k3s-server", "k3s-agent", "microshift") && len(p.Processes) > 0:
		p.problem("the capture shows no kubelet or runtime, so the script may not have seen the node's processes")
	}
	if len(p.Processes) == 0 && len(p.Problems) == 0 {
		p.problem("the capture shows no processes, so the script may not have been able to see them")
	}
	for _, name := range daemons {
		for _, daemon := range named[name] {
			r.Daemons = append(r.Daemons, daemon.PID)
		}
	}
	slices.Sort(r.Daemons)
}

// findContainerd allows for the distributions that bring their own containerd.
func (p *parser) findContainerd(socket string, running func(...string) bool) {
	r := &p.Runtime
	r.Unit = "containerd"
	bundled := socket == "" || strings.Contains(socket, "/k3s/")
	switch {
	case strings.Contains(socket, "microk8s") || socket == "" && running("kubelite"):
		r.Unit, r.Stop = "snap.microk8s.daemon-containerd", p.command("microk8s", "ctr", "tasks", "kill", "-s", "KILL")
	case strings.Contains(socket, "/k0s/"):
		r.Unit, r.Stop = p.unitOf("k0sworker", "k0s"), p.command("k0s", "ctr", "tasks", "kill", "-s", "KILL")
	case bundled && running("rke2"):
		r.Unit, socket = p.unitOf("rke2-agent", "rke2"), cmp.Or(socket, "/run/k3s/containerd/containerd.sock")
	case bundled && running("k3s-agent"):
		r.Unit, r.Stop = p.unitOf("k3s-agent", "k3s-agent"), p.command("k3s", "crictl", "stop")
	case bundled && running("k3s", "k3s-server"):
		r.Unit, r.Stop = p.unitOf("k3s", "k3s", "k3s-server"), p.command("k3s", "crictl", "stop")
	}
	if r.Stop == nil {
		r.Stop = p.crictl(socket, containerdSocket)
	}
	if r.Stop == nil {
		args := []string{"-n", "k8s.io", "tasks", "kill", "-s", "KILL"}
		if !usual(socket, containerdSocket) {
			args = append([]string{"--address", socket}, args...)
		}
		r.Stop = p.command("ctr", args...)
	}
}

// unitOf finds the service that runs a program, from its cgroup or else its subcommand.
func (p *parser) unitOf(otherwise string, names ...string) string {
	for _, process := range p.Processes {
		if process.PodUID != "" || !slices.Contains(names, process.Name) {
			continue
		}
		if unit, ok := strings.CutSuffix(path.Base(process.Freezer), ".service"); ok {
			return unit
		}
		if process.Name == "rke2" && slices.Contains(process.Command, "server") {
			return "rke2-server"
		}
	}
	return otherwise
}

func (p *parser) crictl(socket, standard string) []string {
	if usual(socket, standard) {
		return p.command("crictl", "stop")
	}
	return p.command("crictl", "--runtime-endpoint", "unix://"+socket, "stop")
}

func usual(socket, standard string) bool {
	return socket == "" || strings.TrimPrefix(socket, "/var") == standard
}

// command is nil when the node lacks the tool. One outside the usual PATH keeps its folder.
func (p *parser) command(tool string, args ...string) []string {
	for _, found := range p.tools {
		if dir, name := path.Split(found); name == tool {
			if !slices.Contains([]string{"/usr/bin/", "/usr/sbin/", "/bin/", "/usr/local/bin/", "/snap/bin/"}, dir) {
				name = found
			}
			return append([]string{name}, args...)
		}
	}
	return nil
}

// flag returns a flag's value, with one dash or two, and with = or without.
func flag(process *Process, name string) string {
	for i, word := range process.Command {
		key, value, joined := strings.Cut(word, "=")
		if key != "-"+name && key != "--"+name {
			continue
		}
		if joined {
			return value
		}
		if i+1 < len(process.Command) {
			return process.Command[i+1]
		}
	}
	return ""
}
