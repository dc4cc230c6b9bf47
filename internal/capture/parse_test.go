package capture

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

//go:embed testdata/lab-v1.txt
var sample string

func parse(t *testing.T, text string) *Capture {
	t.Helper()
	c, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func process(t *testing.T, c *Capture, pid int) *Process {
	t.Helper()
	i := slices.IndexFunc(c.Processes, func(p *Process) bool { return p.PID == pid })
	if i < 0 {
		t.Fatalf("no process %d", pid)
	}
	return c.Processes[i]
}

func TestVersion1(t *testing.T) {
	c := parse(t, sample)
	same(t, nil, c.Problems)
	same(t, "ctr -n k8s.io tasks kill -s KILL", strings.Join(c.Runtime.Stop, " "))
	same(t, "20605ca4-9733-4933-abc2-563890c9bf2d", c.OwnPod)
	apps := map[string]*Process{}
	for _, p := range c.Processes {
		if p.Init && !p.Sandbox {
			apps[c.Pods[p.PodUID].Name] = p
			same(t, "app", c.Containers[p.ContainerID])
		}
	}

	frozen := apps["t08"]
	same(t, 'D', frozen.State)
	same(t, "hrtimer_nanosleep", frozen.Threads[0].Stack[0])
	if !slices.Contains(c.Frozen, Cgroup{Path: frozen.Freezer}) || frozen.Command != nil {
		t.Errorf("t08 is %+v, and the frozen cgroups are %v", frozen, c.Frozen)
	}
	if stopped := process(t, c, apps["t09"].Parent); !stopped.Monitor || stopped.State != 'T' || len(stopped.Threads) != stopped.ThreadCount {
		t.Errorf("t09's shim is %+v", stopped)
	}
	if deaf := apps["t01"]; deaf.Caught.Has(SIGTERM) || deaf.Age <= 0 {
		t.Errorf("t01 is %+v", deaf)
	}
	// This one holds a Secret's file from a slave namespace.
	holder := process(t, c, 4693)
	table := c.OtherMounts[holder.MountNamespace]
	i := slices.IndexFunc(table, func(m Mount) bool { return m.ID == holder.Files[0].MountID })
	if i < 0 || !slices.ContainsFunc(c.Mounts, func(m Mount) bool { return m.Shared == table[i].Master && m.Minor == table[i].Minor }) {
		t.Errorf("nothing leads from %+v to the kubelet's mount", holder.Files)
	}
}

func TestNoiseChangesNothing(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":          strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":           "\uFEFF" + sample,
		"UTF-16":        utf16,
		"banner":        "Welcome\nlog in with care\nroot@n:~# sh capture.sh\n" + sample + "root@n:~# ",
		"fence":         "```text\n" + sample + "```\n",
		"echoed script": Script("") + sample,
		"stray line":    strings.Replace(sample, "\nprocess", "\nWarning: slow link\nprocess", 1),
		"no newline":    strings.TrimSpace(sample),
	} {
		t.Run(name, func(t *testing.T) {
			same(t, true, Looks(text))
			same(t, parse(t, sample), parse(t, text))
		})
	}
}

func TestDamageIsAProblem(t *testing.T) {
	const garbled = "some lines of the capture are garbled or missing"
	for name, tt := range map[string]struct{ text, want string }{
		"cut":       {sample[:len(sample)/2], "the capture is cut short"},
		"garbled":   {strings.Replace(sample, "PPid=", "PPid=x", 1), garbled},
		"lost line": {strings.Replace(sample, "fuse-seen\n", "", 1), garbled},
		"limit":     {strings.Replace(sample, "fuse-seen", "full mount", 1), "the mount lines reached their size limit"},
		"timeout":   {strings.Replace(sample, "fuse-seen", "late files", 1), "reading the files timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			c := parse(t, tt.text)
			same(t, []string{tt.want}, c.Problems)
			same(t, true, len(c.Processes) > 5)
		})
	}
	same(t, []string{"the capture shows no kubelet or runtime, so the script may not have seen the node's processes"},
		node(t, running(1, 0, "sleep", "/", "sleep 9")).Problems)
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{Script(""): "not a node capture", "podcause-capture 2\n": "upgrade"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func hideHunter(words []string) []string {
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "hunter2", "x x")
	}
	return words
}

func TestMask(t *testing.T) {
	const text = "command 1 a\\040b \\000 hunter2\r\nlog E hunter2\nkernel hunter2\nmount 1 2 3 0:1 / /a rw - cifs //hunter2@h\nhost hunter2"
	const want = "command 1 a\\040b \\000 x\\040x\r\nlog E x x\nkernel x x\nmount 1 2 3 0:1 / /a rw - cifs //x\\040x@h\nhost hunter2"
	same(t, want, Mask(text, hideHunter))
	same(t, sample, Mask(sample, hideHunter))
}

func FuzzParse(f *testing.F) {
	for line := range strings.Lines(sample) {
		f.Add("podcause-capture 1\nprocess 45 State=S Name=a\n" + line)
	}
	f.Add("podcause-capture 1\ncommand 1 hunter2 \\000\nlog hunter2\n")
	f.Fuzz(func(t *testing.T, text string) {
		masked := Mask(text, hideHunter)
		same(t, masked, Mask(masked, hideHunter))
		c, err := Parse(text)
		if err != nil {
			return
		}
		same(t, true, Looks(text))
		same(t, c.Problems, parse(t, masked).Problems)
		same(t, true, slices.IsSortedFunc(c.Processes, func(a, b *Process) int { return a.PID - b.PID }))
	})
}
