package capture

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parser holds what the lines say until all are read, since they refer to each other.
type parser struct {
	*Capture
	processes map[int]*Process
	uptime    time.Duration
	kubelet   int
	// By PID: the cgroup as the script saw it, the mount namespace, and the mount table.
	cgroups, namespaces map[int]string
	tables              map[int][]Mount
	// hierarchy is where the freezer is mounted. ownCgroup is the script's cgroup as
	// /proc gave it, and ownFolder is the same below the hierarchy.
	hierarchy, ownCgroup, ownFolder string
	frozen                          map[string]bool
	waiting                         map[int]int
	tools                           []string
}

// Parse reads the first capture in text. One that is cut or garbled gives what can
// be read, and says so in Problems.
func Parse(text string) (*Capture, error) {
	text = decode(text)
	at := header.FindStringSubmatchIndex(text)
	if at == nil {
		return nil, errors.New("not a node capture: it has no podcause-capture line")
	}
	v, _, _ := number(text[at[2]:at[3]])
	if v > version {
		return nil, fmt.Errorf("the node capture has version %d, and this podcause reads up to %d: upgrade podcause, or capture again with this version's node-script", v, version)
	}
	p := &parser{
		Capture:   &Capture{OtherMounts: map[string][]Mount{}, Pods: map[string]PodName{}, Containers: map[string]string{}},
		processes: map[int]*Process{}, cgroups: map[int]string{}, namespaces: map[int]string{},
		tables: map[int][]Mount{}, frozen: map[string]bool{}, waiting: map[int]int{},
	}
	p.readAll(strings.ToValidUTF8(text[at[1]:], "?"))
	p.Processes = slices.SortedFunc(maps.Values(p.processes), func(a, b *Process) int { return cmp.Compare(a.PID, b.PID) })
	for _, id := range slices.Sorted(maps.Keys(p.waiting)) {
		p.Fuse = append(p.Fuse, FuseConnection{ID: id, Waiting: p.waiting[id]})
	}
	p.placeMounts()
	p.placeCgroups()
	p.findRuntime()
	return p.Capture, nil
}

func (p *parser) readAll(text string) {
	read := 0
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		if count, ok := strings.CutPrefix(body, endMark); ok {
			if want, _, _ := number(count); want != read {
				p.problem("some lines of the capture are garbled or missing")
			}
			return
		}
		// Half of a last line could name the wrong process or path.
		if strings.TrimSpace(body) == "" || !strings.HasSuffix(line, "\n") {
			continue
		}
		tag, data, _ := strings.Cut(body, " ")
		// A stray line, such as a warning from ssh, is harmless while the count is right.
		if p.read(tag, data) {
			read++
		}
	}
	p.problem("the capture is cut short")
}

func (p *parser) problem(text string) {
	if !slices.Contains(p.Problems, text) {
		p.Problems = append(p.Problems, text)
	}
}

// read takes in one line, and reports whether it made sense.
func (p *parser) read(tag, data string) bool {
	ok := true
	switch tag {
	case "node":
		p.Node = unescape(data)
	case "host":
		p.Hostname = data
	case "time":
		seconds, err := strconv.ParseUint(data, 10, 36)
		if ok = err == nil; ok {
			p.Taken = time.Unix(int64(seconds), 0).UTC()
		}
	case "uptime":
		seconds, _, _ := strings.Cut(data, " ")
		var err error
		p.uptime, err = time.ParseDuration(seconds + "s")
		ok = err == nil
	case "kubelet":
		p.kubelet, _, ok = number(data)
	case "problem":
		p.problem(data)
	case "late":
		if data != "stacks" && data != "kernel_log" {
			p.problem("reading the " + data + " timed out")
		}
	case "full":
		if !slices.Contains([]string{"log", "kernel", "frame"}, data) {
			p.problem("the " + data + " lines reached their size limit")
		}
	case "hierarchy":
		p.hierarchy, p.CgroupV2 = data, !strings.HasSuffix(data, "/freezer")
	case "own-cgroup":
		p.ownCgroup = data
	case "own-folder":
		p.ownFolder = strings.TrimSuffix(data, "cgroup.procs")
	case "frozen":
		ok = p.readFrozen(data)
	case "fuse-seen":
		p.FuseSeen = true
	case "fuse":
		ok = p.readFuse(data)
	case "loop":
		device, file, found := strings.Cut(data, " ")
		if ok = found; ok {
			p.Loops = append(p.Loops, Loop{Device: device, File: strings.TrimSuffix(file, " (deleted)")})
		}
	case "pod":
		if parts := strings.Split(data, "_"); len(parts) == 3 {
			p.Pods[parts[2]] = PodName{Namespace: parts[0], Name: parts[1]}
		}
	case "container":
		if m := containerLog.FindStringSubmatch(data); m != nil {
			p.Containers[m[2]] = m[1]
		}
	case "tool":
		p.tools = append(p.tools, data)
	case "log":
		p.KubeletLog = append(p.KubeletLog, data)
	case "kernel":
		p.KernelLog = append(p.KernelLog, data)
	default:
		pid, rest, isPID := number(data)
		ok = isPID && p.readProcess(tag, pid, rest)
	}
	return ok
}

func (p *parser) readFuse(data string) bool {
	id, rest, okID := number(data)
	waiting, _, ok := number(rest)
	if !okID || !ok {
		return false
	}
	if earlier, seen := p.waiting[id]; !seen || waiting < earlier {
		p.waiting[id] = waiting
	}
	return true
}
