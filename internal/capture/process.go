package capture

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of a start time in /proc, on every architecture that Kubernetes runs on.
const tick = 10 * time.Millisecond

// readProcess takes in a line about one PID, and reports whether it made sense.
func (p *parser) readProcess(tag string, pid int, data string) bool {
	process := p.processes[pid]
	if process == nil {
		// It started or ended between two looks, so what is said of it is checked and dropped.
		process = &Process{}
	}
	switch tag {
	case "process":
		status, ok := parseStatus(pid, data)
		if ok {
			p.processes[pid] = status
		}
		return ok
	case "started":
		ticks, err := strconv.ParseUint(data, 10, 39)
		if err != nil {
			return false
		}
		process.Age = max(0, p.uptime-time.Duration(ticks)*tick)
	case "command":
		process.Command = words(data)
	case "label":
		process.Profile, _, _ = strings.Cut(data, " (")
	case "cgroup":
		p.cgroups[pid] = data
	case "namespace":
		p.namespaces[pid] = data
	case "mount":
		mount, ok := parseMount(data)
		if ok {
			p.tables[pid] = append(p.tables[pid], mount)
		}
		return ok
	case "thread", "wchan", "frame":
		return process.readThread(tag, data)
	case "file":
		use, rest, _ := strings.Cut(data, " ")
		id, path, ok := number(rest)
		if !ok || !strings.HasPrefix(path, "/") || !slices.Contains([]Use{Descriptor, WorkingDir, RootDir, Mapped}, Use(use)) {
			return false
		}
		process.Files = append(process.Files, File{Use: Use(use), Path: strings.TrimSuffix(path, " (deleted)"), MountID: id})
	case "fuse-device":
		id, _, ok := number(data)
		if !ok {
			return false
		}
		process.Files = append(process.Files, File{Use: Descriptor, Path: "/dev/fuse", FuseConnection: id})
	default:
		return false
	}
	return true
}

// parseStatus reads the fields of /proc/PID/status. The name comes last, since it can hold anything.
func parseStatus(pid int, data string) (*Process, bool) {
	data, name, ok := strings.Cut(data, " Name=")
	process := &Process{PID: pid, Name: name}
	masks := map[string]*Signals{
		"SigPnd": &process.Pending, "ShdPnd": &process.Pending,
		"SigBlk": &process.Blocked, "SigIgn": &process.Ignored, "SigCgt": &process.Caught,
	}
	for _, field := range fields(data) {
		key, value, _ := strings.Cut(field, "=")
		valid := value != ""
		switch {
		case !valid:
		case key == "State":
			process.State = value[0]
		case key == "PPid":
			process.Parent, _, valid = number(value)
		case key == "Threads":
			process.ThreadCount, _, valid = number(value)
		case key == "NSpid":
			process.Init = strings.HasSuffix(value, ",1")
		case masks[key] != nil:
			// MIPS has 128 signals, and the usual ones come last.
			bits, err := strconv.ParseUint(value[max(0, len(value)-16):], 16, 64)
			*masks[key] |= Signals(bits)
			valid = err == nil
		}
		ok = ok && valid
	}
	return process, ok && process.State != 0
}

func (p *Process) readThread(tag, data string) bool {
	tid, value, ok := number(data)
	if !ok {
		return false
	}
	if tag == "thread" {
		if value != "" {
			p.Threads = append(p.Threads, Thread{TID: tid, State: value[0]})
		}
		return value != ""
	}
	i := slices.IndexFunc(p.Threads, func(t Thread) bool { return t.TID == tid })
	switch {
	case i < 0 || value == "" || value == "0": // The kernel hides a wchan as 0.
	case tag == "wchan":
		p.Threads[i].Wchan = value
	default:
		p.Threads[i].Stack = append(p.Threads[i].Stack, value)
	}
	return true
}
