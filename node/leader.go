package node

import (
	"iter"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// reviewOffers settles whether the goal is proved, refuted or split, and which
// check would tell us most.
func (n *Node) reviewOffers(g *goal) {
	if g.leader == nil {
		g.solvedAfter = n.jobs.lastID
	}
	g.leader, g.refutation = nil, nil
	next := n.reviewProofs(g)
	if g.leader == nil {
		if doubt := n.reviewRefutations(g); g.refutation != nil {
			next = doubt // no proof of it is worth a check
		} else {
			next = n.better(next, doubt)
		}
	}
	unsettled := g.leader == nil && g.refutation == nil
	if g.rechecking = unsettled && n.heldBeforeEdit(g); unsettled && !g.rechecking && g.splittable() {
		next = n.better(next, n.reviewSketches(g))
	} else {
		n.divide(g, nil, nil, nil)
	}
	n.link(g)
	if g.checking != nil {
		next = check{}
	}
	n.want(g, next)
}

// contenders yields the candidates that could lead the goal, earliest first. Those
// that lean on fewer lemmas come before all others, or a backdated copy padded
// with lemmas could hold back a proof's pull request.
func (n *Node) contenders(g *goal) iter.Seq[signedOffer] {
	return func(yield func(signedOffer) bool) {
		var leaning []signedOffer
		for offer := range crdt.About[crdt.Candidate](n.records.view, g.Task) {
			switch {
			case offer.Body.Subject != g.Subject || !n.admitted(g, offer):
			case len(offer.Body.Uses) > 0:
				leaning = append(leaning, offer)
			case !yield(offer):
				return
			}
		}
		slices.SortStableFunc(leaning, func(a, b signedOffer) int { return len(a.Body.Uses) - len(b.Body.Uses) })
		for _, offer := range leaning {
			if n.usesAccepted(g, offer) && !yield(offer) {
				return
			}
		}
	}
}

// reviewProofs finds the goal's leader, the earliest candidate that our own judge
// accepts. Candidates later than the leader are left alone until it falls.
func (n *Node) reviewProofs(g *goal) (next check) {
	for offer := range n.contenders(g) {
		trial := n.trials.of(offer)
		finding := trial.finding(g)
		// Once one source has let us down, a certificate alone no longer settles
		// the goal, or a stream of useless sources could hold it for good.
		g.spoiled = g.spoiled || finding == crdt.BadSource || finding == crdt.Certified && trial.rest.exhausted()
		if finding.Rejected() {
			continue
		}
		if finding != crdt.Proved {
			next = n.better(next, n.checkOf(g, offer, trial))
		}
		if finding == crdt.Proved || finding == crdt.Certified && !g.spoiled {
			g.leader = new(offer)
			break
		}
	}
	return n.better(next, n.checkOfEvidence(g))
}

// heldBeforeEdit reports whether a proof of this very statement held here, and has
// yet to be checked in the file as it is now. With no node running, that lasts.
func (n *Node) heldBeforeEdit(g *goal) bool {
	lost := func(lean crdt.Subject) bool {
		lemma := n.goals.byTask[lean.Task]
		return lemma != nil && (lemma.Subject != lean || lemma.leader == nil && !lemma.rechecking)
	}
	for offer := range crdt.About[crdt.Candidate](n.records.view, g.Task) {
		trial := n.trials.of(offer)
		held := trial.verdict.Finding == crdt.Proved || trial.verdict.Finding == crdt.Certified && !g.spoiled
		if held && trial.finding(g) == crdt.Unchecked && !trial.rest.exhausted() &&
			offer.Body.Subject == g.Subject && n.admitted(g, offer) && !slices.ContainsFunc(offer.Body.Uses, lost) {
			return true
		}
	}
	return false
}

// reviewRefutations finds the earliest refutation that our judge accepts, and returns
// the check that it or an earlier one needs. After an edit that leaves the statement
// and all under it alone, one stands while it is judged again.
func (n *Node) reviewRefutations(g *goal) (next check) {
	for offer := range n.offersOf(crdt.KindRefutation, g.Subject) {
		trial := n.trials.of(offer)
		if trial.finding(g) == crdt.Unchecked {
			next = n.better(next, n.checkOf(g, offer, trial))
		}
		sameMeaning := trial.verdict.Context == g.Context || trial.verdict.Unbound == g.Unbound
		if trial.verdict.Finding == crdt.Proved && sameMeaning {
			g.refutation = new(offer)
			break
		}
	}
	return next
}

// ledBy reports whether record is the leader of a goal, which may be nil.
func (g *goal) ledBy(record *crdt.Record) bool {
	return g != nil && g.leader != nil && g.leader.Record == record
}

// restsOn reports whether the state of a goal, which may be nil, is due to record.
func (g *goal) restsOn(record *crdt.Record) bool {
	return g != nil && slices.ContainsFunc([]*signedOffer{g.leader, g.refutation, g.split.sketch}, func(offer *signedOffer) bool {
		return offer != nil && offer.Record == record
	})
}
