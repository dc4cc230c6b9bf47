package diagnose

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
)

func TestASpentRationIsOneGap(t *testing.T) {
	for from, ask := range map[ration]func(r *run, name string){
		kubeletRation: func(r *run, name string) { r.kubeletRecords(name) },
		captureRation: func(r *run, name string) { r.captureOf(name) },
		contentRation: func(r *run, name string) { r.contentOf(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}) },
		dryRunRation: func(r *run, name string) {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
			r.newPass(podSubject(pod, deleting)).tryWrite(&write{kind: evidence.FinalDelete})
		},
	} {
		r := newRun(evidence.NewSnapshot(evidence.Scope{DeepAdmission: true, DeepNode: from == captureRation}))
		for i := range 2 * from.most {
			ask(r, strconv.Itoa(i%from.most))
		}
		if gaps := r.gaps(); len(gaps) != 0 {
			t.Errorf("%s: within the cap, the gaps are %v", from.what, gaps)
		}
		ask(r, "one-more")
		ask(r, "another")
		if gaps := r.gaps(); len(gaps) != 1 || gaps[0].What != from.what || !strings.Contains(gaps[0].Why, fmt.Sprintf("over %d ", from.most)) {
			t.Errorf("%s: past the cap, the gaps are %v", from.what, gaps)
		}
	}
}
