package diagnose

import (
	"slices"
	"strings"

	"github.com/podcause/podcause/report"
)

// Cause is one kind of fault, and the rule that recognises it.
type Cause struct {
	ID  report.Cause
	Doc Doc
	// On is the set of symptoms that Check is run for.
	On symptom
	// Explains lists the vaguer causes that this one replaces.
	Explains []report.Cause
	// StopsWrites marks a cause that lies in admission, which would stop the patch of a release too.
	StopsWrites bool
	// Check has no context, error or clock: it cannot wait or fail.
	Check func(*Pass)
	// Seek finds subjects that a scan for broken pods passes over. Few causes need it.
	Seek func(*run) []*subject
}

// Doc feeds `explain` and the manual.
type Doc struct{ Title, Meaning, Confirm, Fix string }

// The families of causes.
const (
	stuckFamily  = "Will not go away"
	crashFamily  = "Will not stay up"
	eitherFamily = "Either"
)

func (c *Cause) family() string {
	const stuck = deleting | stranded | cordoned | lingering | host | ghost
	switch {
	case c.On&^stuck == 0:
		return stuckFamily
	case c.On&stuck == 0:
		return crashFamily
	}
	return eitherFamily
}

// Catalogue explains every cause.
func Catalogue() []report.CauseDoc {
	unwrap := func(prose string) string { return strings.Join(strings.Fields(prose), " ") }
	docs := make([]report.CauseDoc, len(All))
	for i, c := range All {
		docs[i] = report.CauseDoc{
			ID: c.ID, Family: c.family(), Title: c.Doc.Title,
			Meaning: unwrap(c.Doc.Meaning), Confirm: unwrap(c.Doc.Confirm), Fix: unwrap(c.Doc.Fix),
		}
	}
	return docs
}

// StopsWrites reports whether a cause is one that a write to the pod cannot get past.
func StopsWrites(id report.Cause) bool {
	return slices.ContainsFunc(All, func(c *Cause) bool { return c.ID == id && c.StopsWrites })
}
