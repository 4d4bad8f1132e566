package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// secret reports whether the mesh must not hear of a goal. Records about it are withheld.
func (n *Node) secret(g *goal) bool { return n.config.Mesh == OpenMesh && g.Unpushed }

// publishAbout is publish for a record that names a goal, which may be secret.
func (n *Node) publishAbout(g *goal, body crdt.Body, expires crdt.Time) *crdt.Record {
	if !n.secret(g) {
		return n.publish(body, expires)
	}
	record := n.config.Signer.Sign(n.now, expires, body)
	if n.keep(n.records.withheld, record) {
		n.out.Write.Withheld = append(n.out.Write.Withheld, record)
	}
	return record
}

// shareWithheld releases the results at a goal's binding once that is upstream.
// Reconciliation then spreads them.
func (n *Node) shareWithheld(g *goal) {
	if n.records.withheld.Len() == 0 || n.secret(g) {
		return
	}
	for offer := range n.records.view.Offers(g.Task) {
		// One that held only beside an unpushed lemma would give that lemma away.
		if offer.Body.Subject == g.Subject && n.trials.of(offer).finding(g) == crdt.Proved && !n.namesSecret(offer.Body.Leans) {
			n.share(offer.Record)
		}
	}
	for failure := range crdt.About[crdt.Failure](n.records.view, g.Task) {
		if failure.Body.Subject == g.Subject && len(failure.Body.Wants) == 0 {
			n.share(failure.Record)
		}
	}
}

func (n *Node) namesSecret(lemmas []crdt.Subject) bool {
	return slices.ContainsFunc(lemmas, func(lemma crdt.Subject) bool {
		g := n.goals.byTask[lemma.Task]
		return g != nil && n.secret(g)
	})
}

func (n *Node) share(record *crdt.Record) {
	if n.records.withheld.Remove(record.ID) != nil {
		n.records.shared.Add(record)
		n.out.Write.Records = append(n.out.Write.Records, record)
	}
}
