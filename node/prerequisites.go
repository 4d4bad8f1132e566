package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/graph"
)

// This file feeds the prerequisite graph. A goal needs its blocker, its parts,
// the lemmas that its proof leans on, and those that the pool or our own failed
// attempt named. Peers' words only have it reviewed when those goals change.

// longestChain is how many goals of a chain count towards a rank.
const longestChain = 64

// What it is taken to cost before one goal's proof serves another.
var (
	lemmaDelay = kindOfCheck[Judge].cost
	partDelay  = kindOfCheck[Judge].cost + kindOfCheck[Place].cost
)

func newGraph(byTask map[crdt.Task]*goal, budget time.Duration) *graph.Graph {
	attempt := max(budget, time.Second)
	return graph.New(func(task crdt.Task) graph.Facts {
		switch g := byTask[task]; {
		case g == nil:
			return graph.Facts{}
		case g.leader != nil:
			return graph.Facts{Standing: graph.Met, Binding: g.Binding}
		case g.refutation != nil:
			return graph.Facts{Standing: graph.Failed, Binding: g.Binding}
		case g.rechecking:
			return graph.Facts{Standing: graph.Pending, Binding: g.Binding}
		case g.split.sketch != nil:
			return graph.Facts{Standing: graph.Open, Binding: g.Binding, Cost: kindOfCheck[Assemble].cost}
		default:
			return graph.Facts{Standing: graph.Open, Binding: g.Binding, Cost: attempt}
		}
	}, longestChain*attempt)
}

// link brings the graph up to date with a goal, and has what that reaches reviewed.
func (n *Node) link(g *goal) {
	n.goals.graph.Declare(g.Task, n.edgesOf(g))
	n.goals.graph.Refresh(g.Task)
	news := n.goals.graph.TakeNews()
	n.touch(news.Invalidated)
	n.goals.groups.changes.note(news.Relinked...)
	n.trials.credits.changes.note(g.Task)
	for _, task := range news.Reranked {
		if reranked := n.goals.byTask[task]; reranked != nil {
			n.rerank(reranked)
		}
	}
	if !g.gone {
		n.rerank(g)
	}
}

func (n *Node) edgesOf(g *goal) (edges []graph.Edge) {
	if g.gone {
		return nil
	}
	add := func(to crdt.Task, hearsay bool) {
		edges = append(edges, graph.Edge{To: to, Delay: lemmaDelay, Hearsay: hearsay})
	}
	if g.Blocker != "" {
		add(g.Blocker, false)
	}
	for _, part := range g.split.parts {
		edges = append(edges, graph.Edge{To: part.Task, Delay: partDelay})
	}
	for _, need := range g.needs {
		add(need, false)
	}
	for offer := range n.records.view.Offers(g.Task) {
		for _, lean := range offer.Body.Uses {
			add(lean.Task, !g.restsOn(offer.Record))
		}
	}
	for failure := range crdt.About[crdt.Failure](n.records.view, g.Task) {
		for _, want := range failure.Body.Wants {
			lemma := n.goals.byTask[want]
			add(want, failure.Author != n.self.key || failure.Body.Subject != g.Subject || lemma != nil && lemma.refutation != nil)
		}
		for _, related := range failure.Body.Related {
			add(related.Task, true)
		}
	}
	return edges
}

// needs returns the goal's direct prerequisites, its parts among them.
func (n *Node) needs(g *goal) []crdt.Task { return n.goals.graph.Needs(g.Task) }

// blocked reports whether no proof can go into the hole as things stand.
func (n *Node) blocked(g *goal) bool { return g.Unfillable != "" || g.Blocker != "" }

// usesAccepted reports whether we have accepted every lemma that an offer leans on,
// or the lemma is no longer a hole. Until then the offer is not even checked.
func (n *Node) usesAccepted(g *goal, offer signedOffer) bool {
	for _, lean := range offer.Body.Uses {
		switch lemma := n.goals.byTask[lean.Task]; {
		case lemma == nil && !n.poolKnown(g):
			return false
		case lemma == nil:
		case lemma.parent != nil || lemma.Subject != lean || !n.goals.graph.Ready(g.Task, lean.Task):
			return false
		}
	}
	return true
}

// poolKnown reports whether a goal that we lack is really not in the pool. If it is
// too early to tell, g is reviewed again when the first reading ends.
func (n *Node) poolKnown(g *goal) bool {
	if !n.goals.everRead {
		n.reviewWhenRead(g)
	}
	return n.goals.everRead
}

// awaitsLemmas puts off checking an offer that has lemmas while the pool is being
// read. Their files may be out of date, and a rejection would stand for good.
func (n *Node) awaitsLemmas(g *goal, offer signedOffer) bool {
	if len(offer.Body.Uses) == 0 || n.goals.read {
		return false
	}
	n.reviewWhenRead(g)
	return true
}

func (n *Node) reviewWhenRead(g *goal) {
	if !g.awaitsPool {
		g.awaitsPool, n.goals.awaiting = true, append(n.goals.awaiting, g)
	}
}

// givenUses returns an offer's lemmas as a check is to have them. One that we
// know as no hole loses its binding, so that it must now stand by itself.
func (n *Node) givenUses(offer signedOffer) []crdt.Subject {
	uses := n.openUses(offer)
	for _, lean := range offer.Body.Uses {
		if n.goals.byTask[lean.Task] == nil {
			uses = append(uses, crdt.Subject{Task: lean.Task})
		}
	}
	return uses
}

// openUses returns the lemmas of an offer that are still holes, and that we have accepted.
func (n *Node) openUses(offer signedOffer) (uses []crdt.Subject) {
	for _, lean := range offer.Body.Uses {
		if lemma := n.goals.byTask[lean.Task]; lemma != nil && lemma.Subject == lean && lemma.leader != nil {
			uses = append(uses, lean)
		}
	}
	return uses
}

// MayUse reports whether an attempt at a goal may use another as a lemma.
func (n *Node) MayUse(task crdt.Task, lemma crdt.Subject) bool {
	g, proved := n.goals.byTask[task], n.goals.byTask[lemma.Task]
	return n.mayName(g, proved) && proved.Subject == lemma && n.goals.graph.Ready(task, lemma.Task)
}

// mayName reports whether a record about one goal may name another as a lemma. Either may be nil.
func (n *Node) mayName(g, lemma *goal) bool {
	return g != nil && lemma != nil && lemma.parent == nil && (n.secret(g) || !n.secret(lemma))
}
