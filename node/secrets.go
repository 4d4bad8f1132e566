package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// secret reports whether the mesh must not hear of a goal. Records about it are withheld.
func (n *Node) secret(g *goal) bool {
	return n.config.Mesh == OpenMesh && g.Unpushed || n.config.Mesh == Private && g.Ignored
}

// publishAbout is publish for a record that names a goal, which may be secret.
func (n *Node) publishAbout(g *goal, body crdt.Body, expires crdt.Time) *crdt.Record {
	if !n.secret(g) && !n.namesSecret(lemmasOf(body)) {
		return n.publish(body, expires)
	}
	record := n.config.Signer.Sign(n.now, expires, body)
	if n.keep(n.records.withheld, record) {
		n.out.Write.Withheld = append(n.out.Write.Withheld, record)
	}
	return record
}

// lemmasOf returns the other goals that a record names beside its own.
func lemmasOf(body crdt.Body) (lemmas []crdt.Task) {
	if failure, is := body.(crdt.Failure); is {
		for _, related := range failure.Related {
			lemmas = append(lemmas, related.Task)
		}
		return append(lemmas, failure.Wants...)
	}
	offer, _ := (&crdt.Record{Body: body}).Offer()
	for _, lean := range offer.Uses {
		lemmas = append(lemmas, lean.Task)
	}
	return lemmas
}

// shareWithheld releases the results at a goal's binding once that is upstream.
// Reconciliation then spreads them.
func (n *Node) shareWithheld(g *goal) {
	if n.records.withheld.Len() == 0 || n.secret(g) || n.config.Mesh == Private {
		return
	}
	for offer := range n.records.view.Offers(g.Task) {
		// One that held only beside an unpushed lemma would give that lemma away.
		if offer.Body.Subject == g.Subject && n.trials.of(offer).finding(g) == crdt.Proved && !n.namesSecret(lemmasOf(offer.Record.Body)) {
			n.share(offer.Record)
		}
	}
	for failure := range crdt.About[crdt.Failure](n.records.view, g.Task) {
		if failure.Body.Subject == g.Subject && len(lemmasOf(failure.Body)) == 0 {
			n.share(failure.Record)
		}
	}
}

func (n *Node) namesSecret(tasks []crdt.Task) bool {
	return slices.ContainsFunc(tasks, func(task crdt.Task) bool {
		g := n.poolGoal(task)
		return g != nil && n.secret(g)
	})
}

// Personal reports whether a record could be the first to tell a mesh of a goal on its
// author's disk: it names one, and was not written in answer to a peer.
func Personal(record *crdt.Record) bool {
	return len(record.Tasks()) > 0 && record.Kind != crdt.KindGrant && record.Kind != crdt.KindReceipt
}

// IgnoredFiles says which files git ignores, after that has changed.
type IgnoredFiles struct{ Has func(path string) bool }

func (e IgnoredFiles) apply(n *Node) {
	for _, path := range sortedKeys(n.goals.byFile) {
		for _, g := range n.goals.byFile[path] {
			if changed := g.Goal; !g.gone && g.Ignored != e.Has(path) {
				changed.Ignored = !g.Ignored
				n.learnGoal(nil, changed)
			}
		}
	}
	n.screenRecords()
}

// mayShareUnread reports whether a withheld record can be shared before the pool has been read.
func (n *Node) mayShareUnread(record *crdt.Record) bool {
	return n.config.Mesh == Alone || n.config.Mesh == Private && (!n.config.wrote(record) || !Personal(record))
}

// screenRecords runs after each reading of the pool, in a private mesh. It shares the
// withheld records whose goals are there and are not ignored by git, and withholds our
// own about goals that are. One whose goal has gone stays as it is.
func (n *Node) screenRecords() {
	if n.config.Mesh != Private {
		return
	}
	unfit := func(task crdt.Task) bool {
		g := n.poolGoal(task)
		return g == nil || g.Ignored
	}
	for _, record := range slices.Collect(n.records.withheld.All()) {
		if !slices.ContainsFunc(record.Tasks(), unfit) && !n.namesSecret(lemmasOf(record.Body)) {
			n.share(record)
			n.links.nextSync = n.now
		}
	}
	for _, record := range slices.Collect(n.records.shared.All()) {
		if n.config.wrote(record) && Personal(record) && n.namesSecret(slices.Concat(record.Tasks(), lemmasOf(record.Body))) {
			n.records.withheld.Add(n.records.shared.Remove(record.ID))
			n.out.Write.Withheld = append(n.out.Write.Withheld, record)
			n.out.Write.Records = slices.DeleteFunc(n.out.Write.Records, func(written *crdt.Record) bool { return written == record })
		}
	}
}

func (n *Node) share(record *crdt.Record) {
	if n.records.withheld.Remove(record.ID) != nil {
		n.records.shared.Add(record)
		n.out.Write.Records = append(n.out.Write.Records, record)
	}
}
