package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podcause/podcause/internal/evidence"
)

func hiding(s *Source) []evidence.Limit {
	return slices.DeleteFunc(slices.Clone(s.DefaultScope().Files.Limits), func(l evidence.Limit) bool { return !l.HidesPods })
}

func TestWhatIsNotUnderstoodBesideAHealthyPodMayHideOne(t *testing.T) {
	archive := tree{"a.json": healthy, "z.yaml": crashing}.tar()
	for name, text := range map[string]string{
		"prose":                  "The other one is broken.\n",
		"nothing":                "",
		"a picture":              "\x89PNG\r\n\x1a\n\x00\x00\x00\r",
		"an unknown compression": "\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00",
		"a refusal":              "Error from server (Forbidden): pods is forbidden\n",
		"other JSON":             `{"name": "api", "ok": false}`,
		"cut JSON":               asJSON(crashing)[:200],
		"cut YAML":               strings.Split(crashing, "  containerStatuses")[0],
		"a cut list of Services": "apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: a}}\n",
		"a garbled kind":         strings.Replace(crashing, "kind: Pod", "kind: Pcd", 1),
		"a status alone":         healthy + "\nstatus:" + strings.SplitN(crashing, "status:", 2)[1],
		"a row past a long log":  strings.Repeat("10:00:00 up\n", shortBytes/10) + "api|0/1|Error|4|2m\n",
		"a later, broken row":    "shop   web   0/1   CrashLoopBackOff   4   2m\n",
		"another pod's log":      "$ kubectl logs api\nboom\n",
		"a cut gzip":             gzipped(crashing)[:100],
		"a cut zip in a tar":     tree{"pods.zip": tree{"a": crashing}.zip()[:100]}.tar(),
		"a tar cut between two":  strings.Split(archive, "z.yaml")[0],
		"two tars in one file":   tree{"a.json": healthy}.tar() + archive,
	} {
		bundle := tree{"b/cluster-resources/pods/shop.json": listOf("PodList", healthy), "b/extra": text}
		for where, read := range map[string]Result{
			"named":           must(given(t, healthy, text)),
			"in a folder":     must(Read(t.Context(), Options{Paths: []string{tree{"a.json": healthy, "b": text}.folder(t)}})),
			"beside a bundle": must(piped(bundle.tar())),
		} {
			if len(hiding(read.Source)) == 0 {
				t.Errorf("%s, %s, is passed over", name, where)
			}
		}
	}
}

func TestWhatIsKnownToHoldNoPodHidesNone(t *testing.T) {
	bundle := maps.Clone(supportBundle)
	bundle["b/version.yaml"] = "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec:\n  versionNumber: 0.99.0\n"
	bundle["b/a-collector/out.txt"] = "web 1/1 Running 0 1h\napi|0/1|Error\n"
	for name, files := range map[string]tree{
		"a log by its lines": {"a.json": healthy, "out": "2025-03-04T10:00:00Z up\n"},
		"a log by its name":  {"a.json": healthy, "app.log": "up\n", "empty.log": "", ".DS_Store": "\x00\x00"},
		"other objects":      {"a.json": healthy, "b.yaml": "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"},
		"a newer field":      {"a.json": strings.Replace(healthy, `"nodeName"`, `"novelty":1,"nodeName"`, 1)},
		"a bundle's own":     bundle,
	} {
		if limits := hiding(must(piped(files.tar())).Source); len(limits) > 0 {
			t.Errorf("%s: %+v", name, limits)
		}
	}
}

func TestAPodThatIsNotWholeIsAbridged(t *testing.T) {
	item := "- " + strings.ReplaceAll(strings.TrimSpace(crashing), "\n", "\n  ") + "\n"
	for name, text := range map[string]string{
		"no phase":            strings.Replace(crashing, "  phase: Running\n", "", 1),
		"half a phase":        strings.TrimSuffix(crashing, "ning\n"),
		"dots":                strings.Replace(crashing, "  nodeName:", "...\n  nodeName:", 1),
		"a garbled field":     strings.Replace(crashing, "lastState", "last?tate", 1),
		"a lost container":    strings.Replace(crashing, "  - image: registry.example/proxy:1\n    name: proxy\n", "", 1),
		"two run together":    "apiVersion: v1\nitems:\n" + item + item[len("- apiVersion: v1\n"):] + "kind: List\n",
		"the last of its cut": "apiVersion: v1\nitems:\n" + item,
	} {
		s := must(piped(text)).Source
		if form := evidence.FormOf(scan(s).Objects[0]); form != evidence.Abridged || len(hiding(s)) == 0 {
			t.Errorf("%s: the form is %q, and the limits %+v", name, form, hiding(s))
		}
	}
}

func TestACutListIsNotWhole(t *testing.T) {
	const list = "apiVersion: networking.k8s.io/v1\nitems:\n- apiVersion: networking.k8s.io/v1\n  kind: NetworkPolicy\n  metadata:\n    name: a\n    namespace: shop\n" +
		"  spec:\n    policyTypes:\n    - Ingress\nkind: NetworkPolicyList\n"
	for end := range len(list) + 1 {
		files := tree{"g/namespaces/shop/core/pods.yaml": bothPods, "g/namespaces/shop/networking.k8s.io/networkpolicies.yaml": list[:end]}
		got := stateOf(must(piped(files.tar())).Source, evidence.NetworkPolicies.Type, "shop")
		if end <= strings.LastIndex(list, "kind:") && got != evidence.Unknown || end == len(list) && got != evidence.Absent {
			t.Errorf("a policy that is not in %q is %s", list[:end], got)
		}
	}
}

func TestABrokenDocumentDoesNotCostTheOthers(t *testing.T) {
	if s := must(piped("kind: Pod\nmetadata:\n  name: a\n    uid: b\n---\n" + crashing)).Source; len(scan(s).Objects) != 1 || len(hiding(s)) != 1 {
		t.Errorf("%d pods, and the limits %+v", len(scan(s).Objects), hiding(s))
	}
}

func TestALinkIsALimit(t *testing.T) {
	dir := tree{"pod.json": healthy}.folder(t)
	must(0, os.Symlink("../pods.yaml", filepath.Join(dir, "more.yaml")))
	if limits := hiding(must(Read(t.Context(), Options{Paths: []string{dir}})).Source); len(limits) != 1 || !strings.Contains(limits[0].Why, "link") {
		t.Errorf("%+v", limits)
	}
}

func TestObjectsOverTheMemoryLimitAreReported(t *testing.T) {
	s := newStore()
	s.Complete(evidence.Pods.Type, "shop")
	for i := range maxDecodedPods + 1 {
		pod := &corev1.Pod{}
		pod.Name = fmt.Sprint("p", i)
		s.Object(evidence.Pods.Type, pod, evidence.Exact)
	}
	if len(s.pods.byName) != maxDecodedPods || len(s.limits) != 1 || !s.limits[0].HidesPods || s.isComplete(evidence.Pods.Type, "shop") {
		t.Errorf("%d pods, and the limits %+v", len(s.pods.byName), s.limits)
	}
}

func TestAPipeThatStallsIsReadUntilTheDeadline(t *testing.T) {
	for _, arrived := range []string{"", crashing} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			silent, end := io.Pipe()
			defer end.Close()
			read, err := Read(ctx, Options{Paths: []string{Stdin}, Stdin: io.MultiReader(strings.NewReader(arrived), silent)})
			if arrived == "" && !errors.Is(err, errTimedOut) {
				t.Errorf("with nothing read: %v", err)
			}
			if arrived != "" && (err != nil || len(scan(read.Source).Objects) != 1 || hiding(read.Source)[0].Why != errTimedOut.Error()) {
				t.Errorf("with a pod read: %v", err)
			}
		})
	}
}

// endless repeats a text, and ends a context once it has given some.
type endless struct {
	text   string
	given  int
	cancel func()
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.given%len(e.text):])
	if e.given += n; e.given > shortBytes+1<<20 {
		e.cancel()
	}
	return n, nil
}

func TestAnEndlessPipeStopsWithTheContext(t *testing.T) {
	for _, text := range []string{"a line of a log that goes on\n", healthy, " "} {
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := Read(ctx, Options{Paths: []string{Stdin}, Stdin: &endless{text: strings.Repeat(text, 1000), cancel: cancel}}); !errors.Is(err, context.Canceled) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}
