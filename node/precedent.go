package node

import "github.com/qedmesh/qedmesh/crdt"

// precedentFor returns the latest proof that we accepted for the goal's task under
// another binding: before its statement or toolchain changed, or while it was a part
// of a split that has since merged. Such a proof often still works.
func (n *Node) precedentFor(g *goal) (latest SourceRef) {
	for offer := range n.records.view.Offers(g.Task) {
		if offer.Kind == crdt.KindCandidate && offer.Body.Subject != g.Subject && n.trials.of(offer).verdict.Finding.Accepted() {
			latest = SourceRef{Goal: offer.Body.Subject, Source: offer.Body.Source, Engine: offer.Body.Lane}
		}
	}
	return latest
}
