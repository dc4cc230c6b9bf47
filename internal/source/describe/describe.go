// Package describe rebuilds pods, nodes and Services from what kubectl describe
// prints. A field that the text does not settle stays empty.
package describe

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/finds"
	"github.com/podcause/podcause/internal/source/prose"
)

// Origin is what is known of a text apart from its content.
type Origin struct {
	// Line is the number of the text's first line.
	Line int
	// Namespace and Pod are those that the command above the text named.
	Namespace, Pod string
}

// mostRows is far past what an object that fits in etcd comes to.
const mostRows = 20_000

// ErrUnfamiliar is for lines that start like a description, and may as well be a log's.
var ErrUnfamiliar = errors.New("it is not the description of a known kind")

var (
	nameLine   = regexp.MustCompile(`^Name:\s+[\w.:-]+$`)
	secondLine = regexp.MustCompile(`^(?:Namespace|Roles?|Labels|Priority|Node|Status|Image\(s\)):(?:\s|$)`)
	firstOfBox = regexp.MustCompile(`^(?:Container ID|Image):(?:\s|$)`)
)

// Starts reports whether lines begin with a description, or with its containers or Events.
func Starts(lines []string) bool {
	if len(lines) < 2 {
		return false
	}
	switch strings.TrimSpace(lines[0]) {
	case "Containers:", "Init Containers:":
		return firstOfBox.MatchString(filled(lines, 2))
	case "Events:":
		return eventsHeader.MatchString(filled(lines, 1))
	}
	return startsObject(lines)
}

func startsObject(lines []string) bool {
	first := strings.TrimSpace(lines[0])
	return strings.HasPrefix(first, "Name:") && nameLine.MatchString(first) && secondLine.MatchString(filled(lines, 1))
}

// filled returns the nth line after the first that is not blank. Some chat tools double every line break.
func filled(lines []string, n int) string {
	for _, line := range lines[1:min(len(lines), 2*n+1)] {
		if line = strings.TrimSpace(line); line != "" {
			if n--; n == 0 {
				return line
			}
		}
	}
	return ""
}

// Read reads the description at which lines start, and returns how many lines it
// took, which is at least one. It ends before a line at which foreign reports
// that something else starts. found is false for a kind that no rule reads, which
// is an error unless the description shows that it lacks no pods.
func Read(lines []string, from Origin, foreign func([]string) bool, sink finds.Sink) (taken int, found bool, err error) {
	rows, taken, elided := gather(lines, from.Line, foreign)
	if len(rows) > mostRows {
		return taken, false, fmt.Errorf("line %d: this description has more than %d lines, which is the limit", from.Line, mostRows)
	}
	top := outline(rows)
	switch {
	case top.has("Containers") || top.has("Init Containers") || top.has("Status") && (top.has("Node") || top.has("Termination Grace Period")):
		err = readPod(top, elided, from, sink)
		return taken, err == nil, err
	case !top.has("Name"):
		if from.Pod == "" {
			return taken, false, fmt.Errorf("line %d: expected the Name: line of kubectl describe above these Events", from.Line)
		}
		sendEvents(readEvents(top.get("Events"), podRef(from.Namespace, from.Pod)), sink)
		sink.Limit(evidence.Limit{
			What: "the state of pod " + from.Pod, Why: "its description has only the Events",
			Command: Kubectl(from.Namespace, "get", "pod", from.Pod, "-o", "yaml"), HidesPods: true,
		})
	case !top.has("Namespace") && (top.has("Roles") || top.has("Taints") || top.has("System Info")):
		err = readNode(top, sink)
	case top.has("Selector") && top.has("Type"):
		err = readService(top, sink)
	case hidesNothing(top, rows):
		return taken, false, strayPod(rows)
	case !top.has("Namespace") && strayPod(rows) == nil:
		return taken, false, ErrUnfamiliar
	default:
		return taken, false, fmt.Errorf("line %d: expected the whole description of a pod, a node or a Service; give other kinds with `kubectl get -o yaml`", from.Line)
	}
	return taken, err == nil, cmp.Or(err, strayPod(rows))
}

// strayPod finds the lines of a pod that ran on from the description of something else.
func strayPod(rows []row) error {
	if i := slices.IndexFunc(rows, func(r row) bool { return prose.ShowsPod(r.text) }); i >= 0 {
		return fmt.Errorf("line %d: expected the Name: line of kubectl describe above this part of a pod", rows[i].line)
	}
	return nil
}

// Kubectl spells a command for the reader to run.
func Kubectl(namespace string, args ...string) string {
	words := append([]string{"kubectl"}, args...)
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return shellescape.QuoteCommand(words)
}

// Send gives a rebuilt object its kind, and hands it over.
func Send(sink finds.Sink, t evidence.Type, object evidence.Object, form evidence.Form) {
	object.GetObjectKind().SetGroupVersionKind(t.GVK())
	sink.Object(t, object, form)
}

func send(sink finds.Sink, t evidence.Type, object evidence.Object) {
	Send(sink, t, object, evidence.Described)
}
