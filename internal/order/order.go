// Package order sorts the lists of a report, for the engine and for watch alike.
package order

import (
	"cmp"

	"github.com/podcause/podcause/report"
)

// Affected orders objects, and then their containers.
func Affected(a, b *report.Affected) int {
	return cmp.Or(a.Compare(b.Ref), cmp.Compare(a.Container, b.Container))
}

// Incidents puts the worst first.
func Incidents(a, b report.Incident) int {
	return cmp.Or(
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		cmp.Compare(len(b.Affected), len(a.Affected)),
		Affected(&a.Affected[0], &b.Affected[0]),
	)
}

// Gaps orders gaps. Two that it finds equal are one.
func Gaps(a, b report.Gap) int { return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why)) }
