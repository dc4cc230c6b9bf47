// Package nearest finds the name that a person probably meant.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Name returns the one of have that is most like want, when any is close: the
// same but for case and separators, a few typos away, or with a prefix or suffix
// more or less. It never returns want itself.
func Name(want string, have []string) (string, bool) {
	best, bestScore := "", 0
	for _, name := range have {
		score, near := distance(want, name)
		if name == want || !near {
			continue
		}
		if best == "" || score < bestScore || score == bestScore && name < best {
			best, bestScore = name, score
		}
	}
	return best, best != ""
}

var separators = strings.NewReplacer("_", "-", ".", "-", " ", "-")

func distance(want, name string) (score int, near bool) {
	a, b := separators.Replace(strings.ToLower(want)), separators.Replace(strings.ToLower(name))
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == "" {
		return 0, false
	}
	if strings.ReplaceAll(a, "-", "") == strings.ReplaceAll(b, "-", "") {
		return 0, true
	}
	allowed := min(1+len(a)/6, 3)
	if len(b)-len(a) <= allowed {
		if d := typos(a, b); d <= allowed && d < len(a) {
			return d, true
		}
	}
	if len(a) >= 2 && strings.Contains("-"+b+"-", "-"+a+"-") || len(a) >= 4 && strings.HasPrefix(b, a) {
		return 4 + len(b) - len(a), true
	}
	return 0, false
}

// typos is the edit distance, with two swapped neighbours counted as one slip.
func typos(a, b string) int {
	if len(a) == len(b) {
		for i := 0; i+1 < len(a); i++ {
			if a[i] != b[i] {
				if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
					return 1
				}
				break
			}
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
