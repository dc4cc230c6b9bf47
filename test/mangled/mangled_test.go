package mangled

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/podcause/podcause/report"
)

var rounds = flag.Int("rounds", 2, "the number of times that each text is mutated in each way")

// mutation returns a damaged text.
type mutation func(r *rand.Rand, text string) string

var mutations = map[string]mutation{
	"cut": func(r *rand.Rand, text string) string {
		// Before its verb, a command is a prompt and no more.
		from := len(promptAndVerb.FindString(text)) + 1
		return text[:from+r.IntN(len(text)-from)]
	},
	"lose the start": func(r *rand.Rand, text string) string { return text[r.IntN(len(text)/2):] },
	"put dots for lines": onLines(func(r *rand.Rand, lines []string, at int) []string {
		return slices.Replace(lines, at, at+1+r.IntN(len(lines)-at), "...\n")
	}),
	"put a comment for lines": onLines(func(r *rand.Rand, lines []string, at int) []string {
		return slices.Replace(lines, at, min(at+1+r.IntN(8), len(lines)), indentation.FindString(lines[at])+"# ... snip ...\n")
	}),
	"lose a line": onLines(func(_ *rand.Rand, lines []string, at int) []string {
		if len(lines) == 1 {
			return lines
		}
		return slices.Delete(lines, at, at+1)
	}),
	"join two lines": onLines(func(_ *rand.Rand, lines []string, at int) []string {
		lines[at] = strings.TrimSuffix(lines[at], "\n") + " "
		return lines
	}),
	"garble": func(r *rand.Rand, text string) string {
		garbled := []byte(text)
		for range 1 + r.IntN(8) {
			garbled[r.IntN(len(garbled))] = "?*~\xff"[r.IntN(4)]
		}
		return string(garbled)
	},
	"wrap": func(r *rand.Rand, text string) string { return wrap(text, 30+r.IntN(70)) },
	"lose the layout": func(r *rand.Rand, text string) string {
		layouts := []string{collapse(text), indentation.ReplaceAllString(text, ""), strings.ReplaceAll(text, "\n", " "), strings.ReplaceAll(text, " ", ""), fmt.Sprintf("%q", text)}
		return layouts[r.IntN(len(layouts))]
	},
}

var (
	promptAndVerb = regexp.MustCompile(`^\$ kubectl (?:-n \S+ )?\w+`)
	indentation   = regexp.MustCompile(`(?m)^ +`)
	spaces        = regexp.MustCompile(` +`)
)

func onLines(change func(r *rand.Rand, lines []string, at int) []string) mutation {
	return func(r *rand.Rand, text string) string {
		lines := slices.Collect(strings.Lines(text))
		return strings.Join(change(r, lines, r.IntN(len(lines))), "")
	}
}

func collapse(text string) string { return spaces.ReplaceAllString(text, " ") }

func wrap(text string, width int) string {
	return regexp.MustCompile(fmt.Sprintf(`.{1,%d}\n?`, width)).ReplaceAllStringFunc(text, func(part string) string { return strings.TrimSuffix(part, "\n") + "\n" })
}

// settings put a text among others. Each gives the files to read.
var settings = map[string]func(s sample, text string) []string{
	"alone":                func(_ sample, text string) []string { return []string{text} },
	"beside a healthy pod": func(s sample, text string) []string { return []string{s.healthy, text} },
	"below a healthy pod":  func(s sample, text string) []string { return []string{s.healthy + s.separator + text} },
	"in an archive":        func(s sample, text string) []string { return []string{archive(s.healthy, text)} },
}

func TestDamageNeverStrengthensAVerdict(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for where, files := range settings {
				whole, err := diagnose(t, files(s, s.broken)...)
				if err != nil || whole.Status() != report.Problems {
					t.Fatalf("%s: the whole text shows no fault: %v", where, err)
				}
				for how, mutate := range mutations {
					seed := fnv.New64a()
					fmt.Fprint(seed, s.name, where, how)
					r := rand.New(rand.NewPCG(seed.Sum64(), 0))
					for range *rounds {
						text := mutate(r, s.broken)
						// An error is exit code 2, which claims nothing.
						if got, err := diagnose(t, files(s, text)...); err == nil && overclaims(whole, got) != "" {
							t.Errorf("%s, %s: %s\n%s", where, how, overclaims(whole, got), difference(s.broken, text))
							break
						}
					}
				}
			}
		})
	}
}

func overclaims(whole, got *report.Report) string {
	if got.Status() == report.Healthy {
		return "it is an all-clear"
	}
	for _, in := range got.Incidents {
		most := report.Likely
		if i := slices.IndexFunc(whole.Incidents, func(was report.Incident) bool { return was.Cause == in.Cause }); i >= 0 {
			most = whole.Incidents[i].Confidence
		} else if !slices.ContainsFunc(whole.Incidents, func(was report.Incident) bool { return was.Confidence != report.Possible }) {
			most = report.Possible
		}
		if deniesLimit(in) && !slices.ContainsFunc(whole.Incidents, deniesLimit) {
			return "it says that there is no limit: " + in.Summary
		}
		if in.Confidence.Rank() > most.Rank() {
			return fmt.Sprintf("%s is %s, and the whole text gives %s, %s", in.Cause, in.Confidence, whole.Incidents[0].Cause, whole.Incidents[0].Confidence)
		}
	}
	return ""
}

var noLimit = regexp.MustCompile(`no (?:memory )?limit`)

func deniesLimit(in report.Incident) bool { return noLimit.MatchString(in.Summary) }

// difference shows where two texts part.
func difference(whole, damaged string) string {
	at := 0
	for at < min(len(whole), len(damaged)) && whole[at] == damaged[at] {
		at++
	}
	from := max(at-40, 0)
	return fmt.Sprintf("whole:   %.160q\ndamaged: %.160q (%d of %d bytes)", whole[from:], damaged[from:], len(damaged), len(whole))
}

func TestAHealthyTextIsAnAllClear(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range samples(t) {
		if seen[s.healthy] {
			continue
		}
		seen[s.healthy] = true
		texts := map[string]string{
			"as it is":      s.healthy,
			"in a ticket":   "Hello, is this one all right?\n\n```\n" + s.healthy + "```\n\nThanks, Sam\n",
			"at a prompt":   "sam@host:~$ cat pods\n" + s.healthy + "sam@host:~$ ",
			"wrapped at 80": wrap(s.healthy, 80),
			"in an archive": archive(s.healthy, s.healthy),
		}
		if !strings.HasPrefix(s.healthy, "apiVersion") {
			texts["collapsed"] = collapse(s.healthy)
		}
		for how, text := range texts {
			if got, err := diagnose(t, text); err != nil || got.Status() != report.Healthy {
				t.Errorf("%s, %s: %v, %+v", s.name, how, err, got)
			}
		}
	}
}

func TestOrdinaryManglingKeepsTheCause(t *testing.T) {
	for _, s := range samples(t) {
		texts := map[string]string{"wrapped at 80": wrap(s.broken, 80)}
		if strings.HasPrefix(s.name, "describe/") {
			texts["collapsed"] = collapse(s.broken)
		} else if !strings.HasPrefix(s.name, "yaml/") && !strings.HasPrefix(s.name, "json/") {
			continue
		}
		whole, _ := diagnose(t, s.broken)
		for how, text := range texts {
			if got, err := diagnose(t, text); err != nil || len(got.Incidents) == 0 || got.Incidents[0].Cause != whole.Incidents[0].Cause {
				t.Errorf("%s, %s: %v, %+v", s.name, how, err, got)
			}
		}
	}
}
