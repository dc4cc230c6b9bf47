package testcluster

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// LiveNode is Ready in a cluster of any size, in the normal scenario.
func (c *Cluster) LiveNode(ctx context.Context) (string, error) {
	return c.Kubectl(ctx, "get", "nodes", "-o", "jsonpath={.items[-1:].metadata.name}")
}

// Kubectl runs as the administrator.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	out, err := Command(ctx, c.dir, c.Kubeconfig(), "kubectl", append([]string{"--context=admin"}, args...)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// Pod is one whose kubelet the caller plays.
type Pod struct {
	cluster         *Cluster
	Namespace, Name string
}

// AddPod creates a healthy pod.
func (c *Cluster) AddPod(ctx context.Context, namespace, name, node string) (Pod, error) {
	p := Pod{c, namespace, name}
	spec := fmt.Sprintf(`{"spec":{"nodeName":%q,"containers":[{"name":"app","image":"app:1","resources":{"limits":{"memory":"64Mi"}}}]}}`, node)
	if err := p.Kubectl(ctx, "run", "--image=app:1", "--overrides="+spec); err != nil {
		return p, err
	}
	return p, p.report(ctx, true, 0, running(), "{}")
}

// Kubectl runs a verb on the pod.
func (p Pod) Kubectl(ctx context.Context, verb string, flags ...string) error {
	object := "pod/" + p.Name
	if verb == "run" {
		object = p.Name
	}
	_, err := p.cluster.Kubectl(ctx, append([]string{verb, "-n", p.Namespace, object}, flags...)...)
	return err
}

// Death is how a run ends.
type Death string

// These need no log to be told apart.
const (
	OutOfMemory Death = `"exitCode":137,"reason":"OOMKilled"`
	NoCommand   Death = `"exitCode":128,"reason":"StartError","message":"exec: \"serve\": executable file not found in $PATH"`
)

// BackOff reports the container as waiting after a crash.
func (p Pod) BackOff(ctx context.Context, restarts int, last Death) error {
	return p.report(ctx, false, restarts, `{"waiting":{"reason":"CrashLoopBackOff"}}`, ended(last))
}

// Restart reports the container as running and Ready again after a crash.
func (p Pod) Restart(ctx context.Context, restarts int, last Death) error {
	return p.report(ctx, true, restarts, running(), ended(last))
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

func running() string { return fmt.Sprintf(`{"running":{"startedAt":%q}}`, now()) }

func ended(how Death) string {
	return fmt.Sprintf(`{"terminated":{%s,"startedAt":%q,"finishedAt":%[2]q}}`, how, now())
}

func (p Pod) report(ctx context.Context, ready bool, restarts int, state, last string) error {
	condition := map[bool]string{true: "True", false: "False"}[ready]
	return p.Kubectl(ctx, "patch", "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status":{"phase":"Running",
		"conditions":[{"type":"Ready","status":%q},{"type":"ContainersReady","status":%[1]q}],
		"containerStatuses":[{"name":"app","image":"app:1","imageID":"","ready":%t,"restartCount":%d,"state":%s,"lastState":%s}]}}`,
		condition, ready, restarts, state, last))
}
