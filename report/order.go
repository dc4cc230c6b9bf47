package report

import "cmp"

// Compare orders references by namespace and name, as kubectl lists them.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// CompareAffected orders objects, and then their containers.
func CompareAffected(a, b *Affected) int {
	return cmp.Or(a.Compare(b.Ref), cmp.Compare(a.Container, b.Container))
}

// WorstFirst is the order of a report's incidents.
func WorstFirst(a, b Incident) int {
	return cmp.Or(
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		cmp.Compare(len(b.Affected), len(a.Affected)),
		CompareAffected(&a.Affected[0], &b.Affected[0]),
	)
}

// CompareGaps is the order of a report's gaps. Two that it finds equal are one.
func CompareGaps(a, b Gap) int { return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why)) }
