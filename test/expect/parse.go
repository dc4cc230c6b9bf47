// Package expect reads the expectations written in a fault file's comments, and
// holds a report to them. The live suite, the replay test and the fixtures share it.
//
//	# want: OBJECT CAUSE [KEY=VALUE]...   what a default run must say
//	# deep: OBJECT CAUSE [KEY=VALUE]...   replaces that want under --deep=admission
//	# node: OBJECT CAUSE [KEY=VALUE]...   replaces that want when its node is captured
//	# ghost: OBJECT CAUSE [KEY=VALUE]...  a pod that has left the API, which only node/NAME finds
//	# silent: OBJECT CAUSE                a near miss: the object exists, and that cause's rule does not fire on it
//
// OBJECT is NAMESPACE/POD or NAMESPACE/KIND/NAME, and * matches a generated
// suffix. A namespace is NAME/namespace/NAME. CAUSE may be A|B where the evidence
// allows either. The keys are the fields of [Want]; a value with spaces goes in
// double quotes.
package expect

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podcause/podcause/report"
)

// Fault is one fault file. Its objects live in the namespace of the same name,
// and in any NAME-SUFFIX that it creates.
type Fault struct {
	Name, Path                        string
	Wants, Deep, Node, Ghosts, Silent []Want
}

// Want is one written expectation. An empty field is not checked, except for Confidence.
type Want struct {
	// Object is a pattern for NAMESPACE/KIND/NAME, with the kind in lower case.
	Object string
	Causes []report.Cause
	// Count is how many entries match; without it, one or more.
	Count int

	// Confidence may be A|B where timing decides. When empty, it allows anything but confirmed.
	Confidence string

	Stage, Force, Container, Role string

	// Under is the cause of the incident that the object is folded into, and
	// Culprit that incident's KIND/NAME.
	Under, Culprit, Severity string
	// Names and Omits may be repeated. They are words that the incident must and
	// must not contain, in either case.
	Names, Omits []string
	// Run is part of a command in the incident's fix. The live suite runs that
	// command, and the workload must become Ready. Warns is part of that step's
	// warning; without it, the step must have none.
	Run, Warns string

	// Event is the reason of an Event that the live suite waits for.
	Event string
	// Await is "ready" for a pod that looks healthy once its fault has developed, "unready"
	// for one that only fails its readiness probe, and "some" where Count pods of
	// those that match fail, and the others are healthy.
	Await string
}

var (
	directive = regexp.MustCompile(`^\s*#\s*(want|deep|node|ghost|silent):(.*)`)
	word      = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)
)

// Load reads every fault file in dir.
func Load(dir string) ([]Fault, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no fault files in %s", dir)
	}
	faults := make([]Fault, len(paths))
	for i, file := range paths {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if faults[i], err = Parse(file, string(text)); err != nil {
			return nil, err
		}
	}
	return faults, nil
}

// Parse reads the expectations in the text of one fault file.
func Parse(file, text string) (Fault, error) {
	f, err := parse(Fault{Name: strings.TrimSuffix(filepath.Base(file), ".yaml"), Path: file}, text)
	if err == nil && len(f.Wants)+len(f.Silent) == 0 {
		err = fmt.Errorf("%s: no `# want:` or `# silent:` line", file)
	}
	return f, err
}

// ParseAnywhere reads the expectations of a fixture, whose objects may be in any namespace.
func ParseAnywhere(file, text string) (Fault, error) { return parse(Fault{Path: file}, text) }

func parse(f Fault, text string) (Fault, error) {
	file := f.Path
	lists := map[string]*[]Want{"want": &f.Wants, "deep": &f.Deep, "node": &f.Node, "ghost": &f.Ghosts, "silent": &f.Silent}
	for i, line := range strings.Split(text, "\n") {
		m := directive.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		w, err := parseWant(f.Name, word.FindAllString(m[2], -1))
		if err != nil {
			return f, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		*lists[m[1]] = append(*lists[m[1]], w)
	}
	for _, sharper := range slices.Concat(f.Deep, f.Node) {
		if !slices.ContainsFunc(f.Wants, func(w Want) bool { return w.Object == sharper.Object }) {
			return f, fmt.Errorf("%s: the deep or node line for %s replaces no want", file, sharper.Object)
		}
	}
	return f, nil
}

func parseWant(fault string, words []string) (w Want, err error) {
	if len(words) < 2 {
		return w, errors.New("write OBJECT CAUSE [KEY=VALUE]")
	}
	namespace, name, ok := strings.Cut(words[0], "/")
	if !ok {
		return w, fmt.Errorf("write %s as NAMESPACE/POD or NAMESPACE/KIND/NAME", words[0])
	}
	if fault != "" && !(Fault{Name: fault}).Owns(namespace) {
		return w, fmt.Errorf("%s is not in this file's namespace, %s", words[0], fault)
	}
	if !strings.Contains(name, "/") {
		name = "pod/" + name
	}
	w.Object = namespace + "/" + name
	if _, err := path.Match(w.Object, ""); err != nil {
		return w, fmt.Errorf("%s: %w", words[0], err)
	}
	for cause := range strings.SplitSeq(words[1], "|") {
		w.Causes = append(w.Causes, report.Cause(cause))
	}
	single := map[string]*string{
		"stage": &w.Stage, "confidence": &w.Confidence, "force": &w.Force, "container": &w.Container,
		"role": &w.Role, "under": &w.Under, "culprit": &w.Culprit, "severity": &w.Severity,
		"event": &w.Event, "await": &w.Await, "run": &w.Run, "warns": &w.Warns,
	}
	for _, option := range words[2:] {
		key, value, _ := strings.Cut(option, "=")
		switch value = strings.Trim(value, `"`); {
		case value == "":
			return w, fmt.Errorf("%q has no value", key)
		case key == "names":
			w.Names = append(w.Names, value)
		case key == "omits":
			w.Omits = append(w.Omits, value)
		case key == "count":
			if w.Count, err = strconv.Atoi(value); err != nil {
				return w, fmt.Errorf("count: %w", err)
			}
		case single[key] != nil:
			*single[key] = value
		default:
			return w, fmt.Errorf("unknown key %q", key)
		}
	}
	return w, nil
}

// Owns reports whether the fault's objects may be in a namespace.
func (f Fault) Owns(namespace string) bool {
	return namespace == f.Name || strings.HasPrefix(namespace, f.Name+"-")
}

// Matches reports whether the expectation is about this object.
func (w Want) Matches(ref report.Ref) bool {
	ok, _ := path.Match(w.Object, Key(ref)) // Parse has checked the pattern.
	return ok
}

// Only reports whether the expectation names that cause alone. One that allows either of two proves neither.
func (w Want) Only(cause report.Cause) bool { return slices.Equal(w.Causes, []report.Cause{cause}) }

// Key spells an object the way that expectations do.
func Key(ref report.Ref) string {
	if ref.Kind == "Namespace" {
		ref.Namespace = ref.Name
	}
	return ref.Namespace + "/" + strings.ToLower(ref.Kind) + "/" + ref.Name
}

// Deepened returns the fault as --deep=admission must see it.
func (f Fault) Deepened() Fault { return f.replace(f.Deep) }

// Captured returns the fault as a run with node captures must see it.
func (f Fault) Captured() Fault { return f.replace(f.Node) }

// replace keeps each want's stage, which does not depend on the evidence.
func (f Fault) replace(with []Want) Fault {
	f.Wants = slices.Clone(f.Wants)
	for i, w := range f.Wants {
		for _, sharper := range with {
			if sharper.Object == w.Object {
				sharper.Stage = w.Stage
				f.Wants[i] = sharper
			}
		}
	}
	return f
}

// Merge joins faults, for a run that spans their namespaces.
func Merge(faults ...Fault) (all Fault) {
	for _, f := range faults {
		all.Wants = append(all.Wants, f.Wants...)
		all.Deep = append(all.Deep, f.Deep...)
		all.Node = append(all.Node, f.Node...)
		all.Ghosts = append(all.Ghosts, f.Ghosts...)
		all.Silent = append(all.Silent, f.Silent...)
	}
	return all
}
