// Package causes lists every cause. The rules are in a package for each family.
package causes

import (
	"slices"
	"strings"

	"github.com/podcause/podcause/internal/causes/crash"
	"github.com/podcause/podcause/internal/causes/stuck"
	"github.com/podcause/podcause/internal/rule"
	"github.com/podcause/podcause/report"
)

var families = []struct {
	name   string
	causes []*rule.Cause
}{
	{"Stuck deletion or lost node", stuck.All},
	{"Crashing, Pending or not ready", crash.All},
	{"Any symptom", []*rule.Cause{undetermined}},
}

// All lists every cause, in the order in which they are tried.
func All() (all []*rule.Cause) {
	for _, family := range families {
		all = append(all, family.causes...)
	}
	return all
}

// Catalogue explains every cause.
func Catalogue() (docs []report.CauseDoc) {
	unwrap := func(prose string) string { return strings.Join(strings.Fields(prose), " ") }
	for _, family := range families {
		for _, c := range family.causes {
			docs = append(docs, report.CauseDoc{
				ID: c.ID, Family: family.name, Title: c.Doc.Title, Statuses: c.Doc.Statuses,
				Meaning: unwrap(c.Doc.Meaning), Confirm: unwrap(c.Doc.Confirm), Fix: unwrap(c.Doc.Fix),
			})
		}
	}
	return docs
}

// StopsWrites reports whether a cause is one that a write to the pod cannot get past.
func StopsWrites(id report.Cause) bool {
	return slices.ContainsFunc(All(), func(c *rule.Cause) bool { return c.ID == id && c.StopsWrites })
}
