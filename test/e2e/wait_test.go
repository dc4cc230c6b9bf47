//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/report"
	"github.com/podcause/podcause/test/expect"
)

// The product's thresholds, with a margin for timestamps kept in whole seconds.
const (
	stuckAfter = 12 * time.Second
	slowAfter  = 62 * time.Second
)

// injectAll injects every fault at once, so that their waits overlap.
// It returns the error of each one that does not become ready.
func injectAll(ctx context.Context) map[string]error {
	errs := make([]error, len(faults))
	var group sync.WaitGroup
	for i, f := range faults {
		group.Go(func() { errs[i] = inject(&faultEnv{ctx: ctx, fault: f}) })
	}
	group.Wait()

	failed := map[string]error{}
	var waiting []expect.Fault
	for i, f := range faults {
		if failed[f.Name] = errs[i]; errs[i] != nil {
			log.Printf("%s: %v", f.Name, errs[i])
		} else if shortLived[f.Name] == nil {
			waiting = append(waiting, f)
		}
	}
	log.Print("waiting for the faults to develop")
	err := poll(ctx, func() error {
		now, err := observe(ctx)
		if err != nil {
			return err
		}
		waiting = slices.DeleteFunc(waiting, func(f expect.Fault) bool {
			failed[f.Name] = now.waitingFor(f)
			return failed[f.Name] == nil
		})
		if len(waiting) > 0 {
			return fmt.Errorf("%d fault files are not ready", len(waiting))
		}
		return nil
	})
	for _, f := range waiting {
		failed[f.Name] = errors.Join(err, failed[f.Name])
		log.Printf("%s: %v", f.Name, failed[f.Name])
	}
	return failed
}

func inject(s *faultEnv) error {
	namespace := s.fault.Name
	if strings.Contains(s.kubectl("get", "namespace", namespace, "--ignore-not-found", "--show-labels"), "lab/injected") {
		return nil
	}
	s.createNamespace()
	if shortLived[namespace] == nil {
		s.apply()
	}
	if run := steps[namespace]; run != nil {
		run(s)
	}
	s.kubectl("label", "namespace", namespace, "lab/injected=true")
	return s.err
}

func (s *faultEnv) createNamespace() {
	s.applyText(fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q}}`, s.fault.Name))
	s.await("serviceaccount/default", "get", "serviceaccounts", "-o", "name")
}

// waitForFault waits until the fault's pods are in the state that its expectations describe.
func waitForFault(ctx context.Context, f expect.Fault) error {
	return poll(ctx, func() error {
		now, err := observe(ctx)
		if err != nil {
			return err
		}
		return now.waitingFor(f)
	})
}

// state is the cluster's own account of its pods. Whether a fault is ready is judged from it with
// none of the product's code, so that a wrong diagnosis fails a test and does not prolong the wait.
type state struct {
	pods []corev1.Pod
	// events has a line "UID REASON" for each Event.
	events string
}

func listPods(ctx context.Context) ([]corev1.Pod, error) {
	text, err := lab.kubectl(ctx, "", "get", "--raw", "/api/v1/pods")
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	err = json.Unmarshal([]byte(text), &list)
	return list.Items, err
}

func observe(ctx context.Context) (*state, error) {
	pods, err1 := listPods(ctx)
	events, err2 := lab.kubectl(ctx, "", "get", "--raw", "/api/v1/events")
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	var eventList corev1.EventList
	if err := json.Unmarshal([]byte(events), &eventList); err != nil {
		return nil, err
	}
	var lines strings.Builder
	for _, e := range eventList.Items {
		fmt.Fprintln(&lines, e.InvolvedObject.UID, e.Reason)
	}
	return &state{pods, lines.String()}, nil
}

func refOf(pod *corev1.Pod) report.Ref {
	return report.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
}

// waitingFor says what the fault still waits for: each pod that its expectations
// name must exist, each wanted one must be broken, and every other one healthy.
func (s *state) waitingFor(f expect.Fault) error {
	var errs []error
	for _, w := range slices.Concat(f.Wants, f.Silent) {
		exists := slices.ContainsFunc(s.pods, func(p corev1.Pod) bool { return w.Matches(refOf(&p)) })
		if !exists && strings.Contains(w.Object, "/pod/") {
			errs = append(errs, fmt.Errorf("%s does not exist", w.Object))
		}
		if w.Await == "some" && s.failing(w) != w.Count {
			errs = append(errs, fmt.Errorf("%s waits for %d of its pods to fail", w.Object, w.Count))
		}
	}
	for i := range s.pods {
		pod := &s.pods[i]
		if !f.Owns(pod.Namespace) {
			continue
		}
		w, wanted := f.WantFor(&report.Affected{Ref: refOf(pod)})
		var waitsFor string
		switch {
		case !wanted || w.Await == "ready" || w.Await == "some" && untilFailing(pod) != "":
			waitsFor = untilHealthy(pod)
		case w.Event != "" && !strings.Contains(s.events, fmt.Sprintln(pod.UID, w.Event)):
			waitsFor = "the event " + w.Event
		case w.Await == "unready":
			waitsFor = untilLongRunning(pod)
		case pod.DeletionTimestamp != nil || slices.Contains(report.DeletionStages, report.Stage(w.Stage)):
			waitsFor = untilStuck(pod, report.Stage(w.Stage))
		default:
			waitsFor = untilFailing(pod)
		}
		if waitsFor != "" {
			errs = append(errs, fmt.Errorf("%s/%s waits for %s", pod.Namespace, pod.Name, waitsFor))
		}
	}
	return errors.Join(errs...)
}

func (s *state) failing(w expect.Want) (n int) {
	for i := range s.pods {
		if w.Matches(refOf(&s.pods[i])) && untilFailing(&s.pods[i]) == "" {
			n++
		}
	}
	return n
}

func untilLongRunning(pod *corev1.Pod) string {
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Running != nil && time.Since(c.State.Running.StartedAt.Time) > slowAfter {
			return ""
		}
	}
	return "a minute of running"
}

func untilHealthy(pod *corev1.Pod) string {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	if ready || pod.Status.Phase == corev1.PodSucceeded {
		return ""
	}
	return "readiness"
}

func untilStuck(pod *corev1.Pod, want report.Stage) string {
	if pod.DeletionTimestamp == nil {
		return "its deletion"
	}
	overdue := time.Since(pod.DeletionTimestamp.Time)
	grace := time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second
	ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	at := report.Network
	switch {
	case ended && grace == 0:
		at = report.Finalizers
	case ended:
		at = report.Volumes
	case overdue < 0:
		at = report.Grace
	case slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil }):
		at = report.Kill
	}
	switch {
	case want != "" && at != want:
		return fmt.Sprintf("stage %s, and is at %s", want, at)
	case at == report.Grace && overdue+grace < slowAfter:
		return "a minute of its grace period"
	case at != report.Grace && overdue < stuckAfter:
		return "its deadline to be well past"
	}
	return ""
}

func untilFailing(pod *corev1.Pod) string {
	started := false
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.RestartCount >= 2 {
			return ""
		}
		started = started || c.ContainerID != ""
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed:
		return ""
	case started:
		return "a second restart"
	case time.Since(pod.CreationTimestamp.Time) < slowAfter:
		return "a minute without starting"
	}
	return ""
}
