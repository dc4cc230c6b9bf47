// Package paste reads what people copy from a terminal into a ticket or a chat:
// transcripts, descriptions, tables and kubelet logs, with the prose around them.
package paste

import (
	"fmt"
	"strings"
	"time"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/source/describe"
	"github.com/podcause/podcause/internal/source/finds"
)

// mostFaults bounds the unreadable parts that one text reports.
const mostFaults = 10

// Read reads text that is not wholly JSON or YAML. It calls objects for each
// embedded JSON or YAML block (line is where it starts). found is false when it
// recognised nothing. A part that cannot be read is an error when there is
// nothing else, and otherwise a limit.
func Read(name, text string, sink finds.Sink, objects func(block string, line int) error) (found bool, err error) {
	r := &reader{name: name, sink: sink, objects: objects, told: map[evidence.Limit]bool{}}
	for _, p := range split(text) {
		if p.command.verb == "logs" {
			r.readLog(p)
		} else {
			r.scan(p)
		}
	}
	if len(r.faults) > 0 && !r.found {
		return true, r.faults[0]
	}
	for _, fault := range r.faults {
		sink.Limit(evidence.Limit{What: "part of " + name, Why: fault.Error(), HidesPods: true})
	}
	return r.found, nil
}

// Settle gives times to what describe and tables showed only as ages, once "now" is known.
func Settle(object evidence.Object, now time.Time) { describe.Settle(object, now) }

type reader struct {
	name    string
	sink    finds.Sink
	objects func(block string, line int) error
	found   bool
	faults  []error
	told    map[evidence.Limit]bool
}

// scan reads whatever it recognises in a passage, and passes over the rest.
func (r *reader) scan(p passage) {
	lines, plain := p.lines, tidy(p.lines)
	kubelet := kubeletLog{certain: p.command.kubeletLog}
	for i := 0; i < len(lines); {
		taken := 0
		switch text := strings.TrimSpace(plain[i]); {
		case text == "":
		case capture.Looks(text):
			taken = r.readCapture(lines[i:])
		case describe.Starts(plain[i:]):
			taken = r.readDescription(plain[i:], p.first+i, p.command)
		case isPodsLine(text):
			taken = r.readPods(plain[i:], p.command)
		case isEventsLine(text):
			taken = r.readEvents(plain[i:], p.command)
		case startsJSON(plain[i:]):
			taken = r.readJSON(lines[i:], p.first+i)
		case startsYAML(text):
			taken = r.readYAML(lines[i:], p.first+i)
		}
		if taken == 0 {
			kubelet.add(lines[i])
		}
		i += max(taken, 1)
	}
	if kubelet.send(r.sink) {
		r.found = true
		r.limit(evidence.Limit{
			What:    "the rest of the kubelet's log",
			Why:     r.name + " has only the lines that were copied from the node",
			Command: "journalctl -u kubelet --since -15min --no-pager",
		})
	}
}

// startsOther reports whether lines begin with something that ends a description.
func startsOther(lines []string) bool {
	text := strings.TrimSpace(lines[0])
	return isPodsLine(text) || isEventsLine(text) || strings.HasPrefix(text, "apiVersion: ") ||
		startsJSON(lines) || capture.Looks(text) || isKubeletLine(text)
}

func (r *reader) readDescription(lines []string, first int, c command) int {
	from := describe.Origin{Line: first, Namespace: c.namespace}
	if c.verb == "describe" {
		from.Pod = c.pod()
	}
	taken, found, err := describe.Read(lines, from, startsOther, r.sink)
	r.found = r.found || found
	r.fault(err)
	return taken
}

func (r *reader) readCapture(lines []string) int {
	end := 1
	for end < len(lines) && !capture.Looks(strings.TrimSpace(lines[end])) {
		if end++; strings.Contains(lines[end-1], "podcause-capture end ") {
			break
		}
	}
	r.sink.Capture(strings.Join(dedent(lines[:end], indentOf(lines[0])), "\n") + "\n")
	r.found = true
	return end
}

func (r *reader) fault(err error) {
	if err != nil && len(r.faults) < mostFaults {
		r.faults = append(r.faults, err)
	}
}

func (r *reader) faultAt(line int, expected string) {
	r.fault(fmt.Errorf("line %d: expected %s", line, expected))
}

func (r *reader) limit(limit evidence.Limit) {
	if !r.told[limit] {
		r.told[limit] = true
		r.sink.Limit(limit)
	}
}
