package paste

import (
	"regexp"
	"strings"

	"github.com/podcause/podcause/internal/source/finds"
	"github.com/podcause/podcause/internal/source/prose"
)

// longestPrefix is how far into a line a log's own header is looked for.
const longestPrefix = 240

var (
	// programPrefix ends journald's or syslog's prefix, whose date may be in any language. It
	// covers the distributions that build the kubelet into another program.
	programPrefix = regexp.MustCompile(`^(?:.*?\d\d:\d\d:\d\d\S*\s+(?:(\S+)\s+)?)??(?:[\w.-]*(?:kubelet|kubelite)[\w.-]*|kubenswrapper|hyperkube|k3s|k0s|rke2|origin-node|atomic-openshift-node)(?:\[\d+\])?: ?`)
	otherProgram  = regexp.MustCompile(`\d\d:\d\d:\d\d\S* \S+ [\w.-]+(?:\[\d+\])?: `)
	klogHeader    = regexp.MustCompile(`\b[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+\s+\d+ ([\w-]+)\.go:\d+\]`)
	jsonCaller    = regexp.MustCompile(`\{"ts":[\d.e+]+,"caller":"(?:[\w/-]+/)?([\w-]+)\.go:`)
	// kubeletFile matches source files that only the kubelet has. Every controller logs in the same format.
	kubeletFile = regexp.MustCompile(`^(?:kubelet(?:_(?:pods|volumes|node_status|getters))?|kuberuntime_\w+|pod_workers|remote_runtime|remote_image|pod_container_\w+|docker_sandbox|eviction_manager)$`)
	// sharedFile matches those that other programs have too, and kubeletWords what only the kubelet says in them.
	sharedFile   = regexp.MustCompile(`^(?:nestedpendingoperations|operation_generator|reconciler\w*|status_manager|log|cni)$`)
	kubeletWords = regexp.MustCompile(`Un(?:mount|map)(?:Volume|Device)|(?:Mount|Map)Volume\.|subPath mounts|status for pod|from runtime service failed|Failed to delete status`)
)

// record is one entry of a log in klog's format.
type record struct {
	host  string
	lines []string
}

// kubeletLog gathers the klog records of a passage. They count once one of them is surely the kubelet's.
type kubeletLog struct {
	records []record
	certain bool
	// open is set while a further line may belong to the last record.
	open bool
}

// entry is a line without what the system's log put before it.
type entry struct {
	host, text string
	// starts is set for the first line of a record, and sure when the line is the kubelet's.
	starts, sure, foreign bool
}

func readEntry(line string) entry {
	e := entry{text: strings.TrimSpace(line)}
	head := e.text[:min(len(e.text), longestPrefix)]
	at := klogHeader.FindStringSubmatchIndex(head)
	if at == nil {
		at = jsonCaller.FindStringSubmatchIndex(head)
	}
	prefix := head
	if at != nil {
		file := head[at[2]:at[3]]
		prefix, e.text, e.starts = head[:at[0]], e.text[at[0]:], true
		// A record that is quoted inside another program's message is that program's.
		e.sure = !strings.ContainsAny(prefix, `{=`) && (kubeletFile.MatchString(file) || sharedFile.MatchString(file) && kubeletWords.MatchString(e.text))
	}
	if m := programPrefix.FindStringSubmatch(prefix); m != nil {
		if m[1] != "localhost" {
			e.host = literal(strings.ToLower(m[1]))
		}
		if e.sure = e.starts; !e.starts {
			e.text = e.text[len(m[0]):]
		}
	} else if !e.sure {
		e.foreign = otherProgram.MatchString(prefix)
	}
	return e
}

func isKubeletLine(text string) bool { return strings.Contains(text, ".go:") && readEntry(text).sure }

// continuation matches the further lines of a failed mount or unmount, which is the record that has some.
var continuation = regexp.MustCompile(`^(?:(?:Unm|M)ounting (?:command|arguments)|Output|u?mount(?:\.\w+)?): |^[>"]`)

// add reports whether the line is a further one of a record that is surely the kubelet's.
func (k *kubeletLog) add(line string) bool {
	if !k.open && !strings.Contains(line, ".go:") {
		return false
	}
	switch e := readEntry(line); {
	case e.foreign:
	case e.starts:
		k.records = append(k.records, record{e.host, []string{e.text}})
		k.certain, k.open = k.certain || e.sure, true
	case k.open && (continuation.MatchString(e.text) || strings.HasSuffix(k.last().lines[0], "=<")):
		k.last().lines = append(k.last().lines, e.text)
		k.open = !strings.HasPrefix(e.text, ">")
		return k.certain && !prose.ShowsPod(line)
	default:
		k.open = false
	}
	return false
}

func (k *kubeletLog) last() *record { return &k.records[len(k.records)-1] }

// send gives each node's records to the sink, and reports whether there were any.
func (k *kubeletLog) send(sink finds.Sink) bool {
	if !k.certain {
		return false
	}
	var hosts []string
	byHost := map[string][]string{}
	for _, r := range k.records {
		if byHost[r.host] == nil {
			hosts = append(hosts, r.host)
		}
		byHost[r.host] = append(byHost[r.host], strings.Join(r.lines, "\n"))
	}
	for _, host := range hosts {
		sink.KubeletLog(host, byHost[host])
	}
	return len(hosts) > 0
}
