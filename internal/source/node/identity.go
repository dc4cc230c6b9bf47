package node

import (
	"context"
	"fmt"
	"slices"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
)

// ifTakenOn checks the capture of a command with no {node}, which reaches the
// same machine whichever node is meant. Another machine's capture would show
// that nothing of a pod is left.
func (s *Source) ifTakenOn(ctx context.Context, node, text string) evidence.Answer {
	c, err := capture.Parse(text)
	if err != nil {
		return evidence.Answer{Why: err.Error()}
	}
	if c.NamedLike(node) || s.sharesPod(ctx, node, c) {
		return evidence.Answer{State: evidence.Present, Capture: text}
	}
	return evidence.Answer{Why: fmt.Sprintf("--node-exec reached a different host, %q; put %s in the command", c.Hostname, placeholder)}
}

func (s *Source) sharesPod(ctx context.Context, node string, c *capture.Capture) bool {
	q := evidence.Query{Verb: evidence.Index, Type: evidence.Pods.Type, Fields: evidence.OnNode(node).Fields}
	answers, _ := s.Source.Fetch(ctx, []evidence.Query{q})
	held := c.PodUIDs()
	return slices.ContainsFunc(answers[q].Objects, func(pod evidence.Object) bool { return held[string(pod.GetUID())] })
}
