package stuck

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podcause/podcause/internal/evidence"
	"github.com/podcause/podcause/internal/rule"
)

func TestASpentBudgetIsOneGap(t *testing.T) {
	for budget, ask := range map[rule.Budget]func(p *rule.Pass, name string){
		kubeletBudget: func(p *rule.Pass, name string) { kubeletRecords(p, name) },
		captureBudget: func(p *rule.Pass, name string) { captureOf(p, name) },
		contentBudget: func(p *rule.Pass, name string) {
			contentOf(p, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		},
		dryRunBudget: func(p *rule.Pass, name string) {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
			tryWrite(p.For(rule.PodSubject(pod, rule.Terminating)), &write{kind: evidence.FinalDelete})
		},
	} {
		p := rule.NewPass(evidence.NewSnapshot(evidence.Scope{DeepAdmission: true, DeepNode: budget == captureBudget}))
		for i := range 2 * budget.Limit {
			ask(p, strconv.Itoa(i%budget.Limit))
		}
		if gaps := rule.Gaps(p); len(gaps) != 0 {
			t.Errorf("%s: within the cap, the gaps are %v", budget.What, gaps)
		}
		ask(p, "one-more")
		ask(p, "another")
		if gaps := rule.Gaps(p); len(gaps) != 1 || gaps[0].What != budget.What || !strings.Contains(gaps[0].Why, fmt.Sprintf("more than %d ", budget.Limit)) {
			t.Errorf("%s: past the cap, the gaps are %v", budget.What, gaps)
		}
	}
}
