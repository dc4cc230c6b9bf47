package render

import (
	"cmp"

	"github.com/podcause/podcause/internal/heading"
	"github.com/podcause/podcause/internal/phrase"
	"github.com/podcause/podcause/report"
)

const (
	// mostLinks is the number of boxes that a chain draws beside its culprit.
	mostLinks = 12
	// mostAcross is the number of boxes that fit side by side.
	mostAcross = 5
)

// chain is a picture of who is whose victim: a tree with the culprit at its root.
type chain struct {
	Culprit *link
	// LeftOut counts the affected entries that are in no box.
	LeftOut int
}

// Across reports whether the chain can be drawn from left to right.
func (c *chain) Across() bool { return c.Culprit.Depth() <= mostAcross }

// link is a box in a chain: the culprit, or a workload's objects that fail in the same way.
type link struct {
	// Role is "culprit", "affected" for what it holds directly, or "victim".
	Role    string
	Cause   report.Cause
	Summary string
	Victims []*link

	first, owner report.Ref
	members      map[report.Ref]bool
}

// Depth is the number of boxes on the longest way from a victim to this one.
func (l *link) Depth() int {
	below := 0
	for _, victim := range l.Victims {
		below = max(below, victim.Depth())
	}
	return below + 1
}

// Name is the one object in the box, or else their number and their owner.
func (l *link) Name() string {
	if len(l.members) <= 1 {
		return heading.Name(l.first)
	}
	noun := "object"
	if l.first.Kind == "Pod" {
		noun = "pod"
	}
	return phrase.Count(len(l.members), noun) + " of " + heading.Name(l.owner)
}

// chainOf relies on each entry coming after the one that it is a victim of.
func chainOf(in *report.Incident) *chain {
	type group struct {
		above *link
		owner report.Ref
		cause report.Cause
	}
	c := &chain{Culprit: &link{Role: "culprit", first: in.Culprit}}
	links, linkOf := map[group]*link{}, map[report.Entry]*link{}
	for i := range in.Affected {
		a := &in.Affected[i]
		if a.VictimOf == nil && a.Ref == in.Culprit {
			linkOf[a.Entry()], c.Culprit.Cause = c.Culprit, a.Cause
			continue
		}
		g := group{c.Culprit, *cmp.Or(a.Workload, &a.Ref), a.Cause}
		if a.VictimOf != nil {
			g.above = linkOf[*a.VictimOf]
		}
		l := links[g]
		if l == nil {
			if g.above == nil || len(links) == mostLinks {
				c.LeftOut++
				continue
			}
			l = &link{Role: "affected", Cause: a.Cause, first: a.Ref, owner: g.owner, members: map[report.Ref]bool{}}
			if a.VictimOf != nil {
				l.Role, l.Summary = "victim", a.Summary
			}
			links[g], g.above.Victims = l, append(g.above.Victims, l)
		}
		l.members[a.Ref], linkOf[a.Entry()] = true, l
	}
	return c
}
