// Package node answers CaptureNode, by running the capture script on nodes.
package node

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podcause/podcause/internal/capture"
	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/login"
)

const (
	// atOnce stays under the ten logins that an ssh bastion starts together by default.
	atOnce = 8
	// timeLimit allows for an image pull, and leaves half of the default --timeout to the rest.
	timeLimit       = 30 * time.Second
	maxCaptureBytes = 32 << 20
)

// Runner is a way to run a script on a node.
type Runner interface {
	// Run copies the script's output to out, and returns soon after ctx ends. Its
	// error says what to do instead.
	Run(ctx context.Context, node, script string, out io.Writer) error
	// Close waits until nothing that Run made is left, or says what is.
	Close() error
}

// Source is an evidence.Source that captures nodes, and passes every other
// question on to a cluster. It is safe for concurrent use.
type Source struct {
	evidence.Source
	runner Runner
	slots  chan struct{}
	limit  time.Duration

	// mu keeps a capture from starting once Close is waiting.
	mu      sync.Mutex
	closing context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// New returns a source that must be closed.
func New(cluster evidence.Source, runner Runner) *Source {
	s := &Source{Source: cluster, runner: runner, slots: make(chan struct{}, atOnce), limit: timeLimit}
	s.closing, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends the captures that still run, and waits for their clean-up. A caller
// may have abandoned a Fetch, so the process must not exit before this returns.
func (s *Source) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
	return s.runner.Close()
}

// Fetch captures anew each time that it is asked, while the cluster answers the rest.
func (s *Source) Fetch(ctx context.Context, queries []evidence.Query) (map[evidence.Query]evidence.Answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()

	var rest []evidence.Query
	captures := map[evidence.Query]<-chan evidence.Answer{}
	for _, q := range queries {
		if q.Verb != evidence.CaptureNode {
			rest = append(rest, q)
		} else if captures[q] == nil {
			captures[q] = s.start(ctx, q.Node)
		}
	}
	answers, err := s.Source.Fetch(ctx, rest)
	if err != nil {
		return nil, err
	}
	for q, answer := range captures {
		answers[q] = <-answer
	}
	return answers, nil
}

func (s *Source) start(ctx context.Context, node string) <-chan evidence.Answer {
	answer := make(chan evidence.Answer, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		answer <- evidence.Answer{Why: evidence.Interrupted}
		return answer
	}
	s.running.Go(func() {
		select {
		case s.slots <- struct{}{}:
			answer <- s.capture(ctx, node)
			<-s.slots
		case <-ctx.Done():
			answer <- stopped(ctx)
		}
	})
	return answer
}

func (s *Source) capture(ctx context.Context, node string) evidence.Answer {
	if err := CheckName(node); err != nil {
		return evidence.Answer{Why: err.Error()}
	}
	limited, cancel := login.WithTimeout(ctx, s.limit)
	defer cancel()
	out := &head{limit: maxCaptureBytes, full: cancel}
	err := s.runner.Run(limited, node, capture.Script(node), out)
	switch text := out.text.String(); {
	case capture.Looks(text):
		// Even after a failure: the parser reads what there is, and notes the cut.
		if command, ok := s.runner.(Command); ok && !command.namesNode() {
			return s.ifTakenOn(ctx, node, text)
		}
		return evidence.Answer{State: evidence.Present, Capture: text}
	case ctx.Err() != nil:
		return stopped(ctx)
	case err != nil:
		return evidence.Answer{Why: err.Error()}
	case lastLine(text) != "":
		return evidence.Answer{Why: "the output is not a capture: " + lastLine(text)}
	}
	return evidence.Answer{Why: "the capture script printed nothing; the --node-exec command must forward standard input, as `docker exec -i` does"}
}

func stopped(ctx context.Context) evidence.Answer {
	if ctx.Err() == context.DeadlineExceeded {
		return evidence.Answer{Why: evidence.TimedOut}
	}
	return evidence.Answer{Why: evidence.Interrupted}
}

// CheckName refuses a name that a program could take for an option, or a remote
// shell for code.
func CheckName(node string) error {
	if len(validation.IsDNS1123Subdomain(node)) > 0 {
		return fmt.Errorf("%q is not a valid node name; use only lower-case letters, digits, dashes and dots", node)
	}
	return nil
}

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
