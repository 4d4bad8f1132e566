package offers

import (
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/graph"
	"github.com/qedmesh/qedmesh/node/step"
)

// Link tells the graph what a goal needs: its blocker, its parts, the lemmas that its proof
// uses, and those that the project or our own failed attempt named. What only a peer
// names is hearsay, which merely has the goal reviewed when those lemmas change.
func (r *Resolver) Link(g *goals.Goal) {
	var edges []graph.Edge
	add := func(to crdt.Task, hearsay bool) {
		edges = append(edges, graph.Edge{To: to, Delay: step.Judge.TypicalCost(), Hearsay: hearsay})
	}
	if g.Blocker != "" {
		add(g.Blocker, false)
	}
	for _, part := range g.Split.Parts {
		edges = append(edges, graph.Edge{To: part.Task, Delay: step.Judge.TypicalCost() + step.Place.TypicalCost()})
	}
	for _, need := range g.Needs {
		add(need, false)
	}
	declared := len(edges)
	for offer := range r.store.View.Offers(g.Task) {
		for _, used := range offer.Body.Uses {
			add(used.Task, !g.ReliesOn(offer.Record))
		}
	}
	for failure := range crdt.About[crdt.Failure](r.store.View, g.Task) {
		for _, want := range failure.Body.Wants {
			lemma := r.goals.ByTask[want]
			add(want, failure.Author != r.env.Key || failure.Body.Subject != g.Subject || lemma != nil && lemma.Refutation != nil)
		}
		for _, related := range failure.Body.Related {
			add(related.Task, true)
		}
	}
	if len(edges) > declared || len(g.Split.Parts) > 0 { // what records say of other goals is unsure while files are read
		r.goals.ReviewWhenRead(g)
	}
	r.goals.Link(g, edges)
}

// UsesAccepted reports whether every lemma that an offer uses is one that we
// have accepted, or is no longer a hole. Until then it is at best a reduction.
func (r *Resolver) UsesAccepted(g *goals.Goal, offer goals.Offer) bool {
	for _, used := range offer.Body.Uses {
		lemma := r.goals.ByTask[used.Task]
		if lemma == nil && !r.goals.EverRead || lemma != nil && (lemma.Parent != nil || lemma.Subject != used || !r.goals.Graph.Ready(g.Task, used.Task)) {
			return false
		}
	}
	return true
}

// AwaitsLemmas reports whether an offer's check must wait because it uses lemmas and files
// are being read. The lemmas may be out of date, and a rejection would stand for good.
func (r *Resolver) AwaitsLemmas(offer goals.Offer) bool {
	return len(offer.Body.Uses) > 0 && !r.goals.Read
}

// GivenUses returns an offer's lemmas as a check is to have them. One that we
// know as no hole loses its binding, so that it must now stand by itself.
func (r *Resolver) GivenUses(offer goals.Offer) (uses []crdt.Subject) {
	for _, used := range offer.Body.Uses {
		if lemma := r.goals.ByTask[used.Task]; lemma == nil {
			uses = append(uses, crdt.Subject{Task: used.Task})
		} else if lemma.Subject == used {
			uses = append(uses, used)
		}
	}
	return uses
}

// OpenUses returns the lemmas of an offer that are still holes, and whose proof we have accepted.
func (r *Resolver) OpenUses(offer goals.Offer) (uses []crdt.Subject) {
	for _, used := range offer.Body.Uses {
		if lemma := r.goals.ByTask[used.Task]; lemma != nil && lemma.Subject == used && lemma.Leader != nil {
			uses = append(uses, used)
		}
	}
	return uses
}
