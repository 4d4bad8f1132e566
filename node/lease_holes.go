package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// innerHoles lists, by each declaration that may hold them, the goals that are not a
// whole one. A lease covers them all, so word of it concerns each.
type innerHoles map[crdt.Task][]*goal

// add enters a goal once, and drops those of its declaration that are gone.
func (x *innerHoles) add(g *goal) {
	if g.lease.indexed {
		return
	}
	g.lease.indexed = true
	declaration := g.Task.Declaration()
	if declaration == g.Task {
		return
	}
	if *x == nil {
		*x = innerHoles{}
	}
	for _, key := range append(g.Task.Enclosing(), declaration) {
		(*x)[key] = append(slices.DeleteFunc((*x)[key], func(old *goal) bool { return old.gone }), g)
	}
}

// noteLease has every goal that a lease covers reviewed, and asked for again if the lease is over.
func (n *Node) noteLease(lease crdt.Lease) {
	note := n.askAgain
	if lease.State == crdt.LeaseActive {
		note = n.markStale
	}
	declaration := lease.Subject.Task.Declaration()
	note(n.goals.byTask[declaration])
	for _, g := range n.leases.holes[declaration] {
		note(g)
	}
}
