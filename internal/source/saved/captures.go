package saved

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
)

// Capture is the output of the node script, run by hand.
type Capture struct {
	// File names it in a message.
	File, Text string
}

// AddCaptures files each capture under its node, in place of any that the
// snapshot holds, and lets the rules ask for captures.
func AddCaptures(snapshot *evidence.Snapshot, captures []Capture) error {
	byNode, err := nodesIn(snapshot).Assign(captures)
	for name, text := range byNode {
		snapshot.Add(map[evidence.Query]evidence.Answer{{Verb: evidence.CaptureNode, Node: name}: {State: evidence.Present, Capture: text}})
		snapshot.Scope.DeepNode = true
	}
	return err
}

// Nodes maps the names of nodes to the UIDs of their pods.
type Nodes map[string][]string

// Assign returns each capture's text under the name of its node.
func (n Nodes) Assign(captures []Capture) (map[string]string, error) {
	fileOf, textOf := map[string]string{}, map[string]string{}
	for _, c := range captures {
		parsed, err := capture.Parse(c.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.File, err)
		}
		name, err := n.match(parsed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.File, err)
		}
		if other, taken := fileOf[name]; taken {
			return nil, fmt.Errorf("%s and %s are both captures of %s; give only the newer one", other, c.File, name)
		}
		fileOf[name], textOf[name] = c.File, c.Text
	}
	return textOf, nil
}

func nodesIn(snapshot *evidence.Snapshot) Nodes {
	found := Nodes{}
	note := func(name string, uids ...string) { found[name] = append(found[name], uids...) }
	for _, q := range snapshot.Queries() {
		note(q.Node)
		a, _ := snapshot.Lookup(q)
		for _, o := range a.Objects {
			if pod, ok := o.(*corev1.Pod); ok {
				note(cmp.Or(pod.Spec.NodeName, q.Node), string(pod.UID))
			} else if q.Type == evidence.Nodes.Type && q.Verb != evidence.EventsOf {
				note(o.GetName())
			}
		}
	}
	delete(found, "")
	return found
}

func (n Nodes) match(c *capture.Capture) (string, error) {
	held := c.PodUIDs()
	var byPods, byHost []string
	for _, name := range slices.Sorted(maps.Keys(n)) {
		if slices.ContainsFunc(n[name], func(uid string) bool { return held[uid] }) {
			byPods = append(byPods, name)
		}
		if c.NamedLike(name) {
			byHost = append(byHost, name)
		}
	}
	_, named := n[c.Node]
	switch {
	case named && len(byPods) > 0 && !slices.Contains(byPods, c.Node):
		return "", fmt.Errorf("the capture was made for node %s, but shows the pods of node %s; run the script on %[1]s", c.Node, byPods[0])
	case named:
		return c.Node, nil
	case len(byPods) == 1:
		return byPods[0], nil
	case len(byHost) == 1:
		return byHost[0], nil
	}
	return "", fmt.Errorf("the capture of %q matches no node in the other files\n"+
		"Add that node's pods, or name the node: `kubectl podcause node-script NODE`", cmp.Or(c.Node, c.Hostname))
}
