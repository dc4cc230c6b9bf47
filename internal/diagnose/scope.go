package diagnose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/nearest"
	"github.com/podcause/podcause/report"
)

// subjectsInScope finds what the user asked about, and what is wrong with it.
func (r *run) subjectsInScope() ([]*subject, error) {
	if len(r.scope.Targets) == 0 {
		pods, err := r.scan()
		if err != nil {
			return nil, err
		}
		// A file of one pod is as good as its name.
		if r.suspects = pods; r.scope.Files != nil && r.scanned == 1 {
			r.examineAtOnce(pods...)
		}
		return append(r.triageAll(pods), r.scanOthers(r.scanNamespace(), r.scope.Labels)...), nil
	}
	r.named = []*corev1.Pod{}
	var (
		subjects []*subject
		errs     []error
	)
	for _, t := range r.scope.Targets {
		own, err := r.readTarget(t)
		subjects, errs = append(subjects, own...), append(errs, err)
	}
	counted := map[report.Ref]bool{}
	r.named = slices.DeleteFunc(r.named, func(pod *corev1.Pod) bool {
		again := counted[podRef(pod)]
		counted[podRef(pod)] = true
		return again
	})
	r.scanned, r.suspects = len(r.named), r.named
	if r.unread && r.scanned == 0 && len(subjects) == 0 {
		errs = append(errs, r.refusal())
	}
	return append(r.triageAll(r.named), subjects...), errors.Join(errs...)
}

func (r *run) scan() ([]*corev1.Pod, error) {
	selector := evidence.Selector{Labels: r.scope.Labels}
	found, scanned := r.Scan(r.scanNamespace(), selector)
	r.unread = !found.Present()
	if r.scope.AllNamespaces && found.Why == evidence.Forbidden && r.scope.Namespace != "" {
		r.scope.AllNamespaces = false
		found, scanned = r.Scan(r.scope.Namespace, selector)
	}
	r.scanned = scanned
	if found.Why == evidence.Forbidden {
		return nil, r.refusal()
	}
	// A mistyped namespace must not read as a healthy one.
	if found.Present() && r.scanned == 0 && !r.scope.AllNamespaces && evidence.Namespaces.Get(r.Reader, "", r.scope.Namespace).Absent() {
		return nil, r.notFound(evidence.Target{Type: evidence.Namespaces.Type, Name: r.scope.Namespace})
	}
	return evidence.Seen(found), nil
}

func (r *run) scanNamespace() string {
	if r.scope.AllNamespaces {
		return ""
	}
	return r.scope.Namespace
}

// refusal is the error for a user who may read none of the scope. It is nil when
// something else kept the scope from being read, which the gaps then tell.
func (r *run) refusal() error {
	var refused []string
	for _, gap := range r.gaps() {
		if gap.Why == evidence.Forbidden {
			refused = append(refused, gap.What)
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("forbidden: you may not read %s; name a namespace that you may read with -n, or ask for the view role", strings.Join(refused, " or "))
}

// readTarget adds a target's pods to r.named, and returns what is wrong with the target itself.
func (r *run) readTarget(t evidence.Target) ([]*subject, error) {
	found := r.Object(t.Type, r.scope.Namespace, t.Name)
	if t.Type == evidence.Nodes.Type {
		return r.readNode(t, found)
	}
	object, read := found.Get()
	switch {
	case found.Absent():
		return nil, r.notFound(t)
	case !read:
		r.unread = true
		return nil, nil
	}
	if pod, ok := object.(*corev1.Pod); ok {
		r.named = append(r.named, pod)
		r.examineAtOnce(pod)
		return nil, nil
	}
	pods, err := r.podsOf(t, object)
	r.named = append(r.named, evidence.Seen(pods)...)
	if t.Type != evidence.Namespaces.Type {
		r.examineAtOnce(evidence.Seen(pods)...)
	}
	if !pods.Present() {
		r.unread = true
		return nil, err
	}
	return r.triageTarget(t.Type, object, evidence.Seen(pods)), nil
}

// podsOf lists the pods that a target stands for.
func (r *run) podsOf(t evidence.Target, object evidence.Object) (evidence.Fact[[]*corev1.Pod], error) {
	switch object := object.(type) {
	case *corev1.Namespace:
		return evidence.Pods.All(r.Reader, object.Name), nil
	case *corev1.PersistentVolumeClaim:
		return r.podsUsing(object.Namespace, object.Name), nil
	case *corev1.Service:
		if len(object.Spec.Selector) > 0 {
			return r.backendOf(object).pods, nil
		}
	}
	_, builtIn := shapeOf(object)
	group := t.GVK().Group
	if custom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io"); object.GetDeletionTimestamp() == nil && !builtIn && !custom && t.Type != evidence.CronJobs.Type {
		return evidence.Fact[[]*corev1.Pod]{}, fmt.Errorf("%s %q has no pods of its own; name a pod, an owner of pods, a node, a namespace or a PVC", strings.ToLower(t.Kind), t.Name)
	}
	return r.ownedPods(object), nil
}

func (r *run) readNode(t evidence.Target, node evidence.Fact[evidence.Object]) ([]*subject, error) {
	onNode := evidence.OnNode(t.Name)
	pods := evidence.Pods.Select(r.Reader, "", onNode)
	r.unread = r.unread || !pods.Present() || node.Unknown()
	if pods.Why == evidence.Forbidden {
		pods = evidence.Pods.Select(r.Reader, r.scope.Namespace, onNode)
	}
	r.named = append(r.named, evidence.Seen(pods)...)
	switch object, read := node.Get(); {
	case node.Absent() && len(evidence.Seen(pods)) == 0 && !pods.Pending():
		return nil, r.notFound(t)
	case read:
		return []*subject{{symptom: host, ref: t.Ref("", t.Name), object: object}}, nil
	}
	return nil, nil
}

// notFound says that a target does not exist, and what was probably meant.
func (r *run) notFound(t evidence.Target) error {
	namespace, where := r.scope.Namespace, fmt.Sprintf(" in namespace %q", r.scope.Namespace)
	if res, ok := evidence.ResourceOf(t.Type); ok && !res.Namespaced {
		namespace, where = "", ""
	}
	problem := fmt.Sprintf("%s %q not found%s", strings.ToLower(t.Kind), t.Name, where)
	if namespace != "" {
		if elsewhere := evidence.Seen(r.Index(t.Type, "", evidence.Named(t.Name))); len(elsewhere) > 0 {
			return fmt.Errorf("%s; there is one in %q: add -n %[2]s", problem, elsewhere[0].Namespace)
		}
	}
	if meant, ok := r.nearestName(t.Type, namespace, t.Name); ok {
		return fmt.Errorf("%s; did you mean %q?", problem, meant)
	}
	return errors.New(problem)
}

// nearestName finds the object of a type that a wrong name was probably meant for.
func (r *run) nearestName(t evidence.Type, namespace, name string) (string, bool) {
	var names []string
	for _, o := range evidence.Seen(r.Index(t, namespace, evidence.Selector{})) {
		names = append(names, o.Name)
	}
	return nearest.Name(name, names)
}
