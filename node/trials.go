package node

import "github.com/qedmesh/qedmesh/crdt"

// trial is how far this node has come with one candidate.
type trial struct {
	verdict crdt.Verdict
	rest    rest
	fetched bool // its blobs are on disk
	pinned  bool // it keeps them there
}

// finding is our verdict, if that was reached in the goal's present context.
func (t *trial) finding(g *goal) crdt.Finding {
	if t.verdict.Context != g.Context {
		return crdt.Unchecked
	}
	return t.verdict.Finding
}

type trialTable struct {
	byID   map[crdt.Hash]*trial // one for every candidate that we hold
	pins   map[crdt.Hash]int    // by blob, since many proofs share a source
	unused []crdt.Hash          // blobs that may have lost their last pin in this step

	credits creditIndex
}

func newTrialTable() trialTable {
	return trialTable{byID: map[crdt.Hash]*trial{}, pins: map[crdt.Hash]int{}}
}

func (t *trialTable) of(offer signedOffer) *trial { return t.byID[offer.ID] }

func (n *Node) openTrial(offer signedOffer) {
	n.trials.byID[offer.ID] = &trial{}
	n.pin(offer)
}

func (n *Node) closeTrial(offer signedOffer) {
	n.unpin(offer)
	delete(n.trials.byID, offer.ID)
}

// rule records our own verdict on a candidate, and saves it.
func (n *Node) rule(offer signedOffer, verdict crdt.Verdict) {
	earlier := n.trials.of(offer).verdict
	verdict.Candidate = offer.ID
	// Anyone can make up sketches, and parts to prove, so those earn neither trust nor disk.
	g := n.goals.byTask[offer.Body.Subject.Task]
	if offer.Kind == crdt.KindRefutation && g != nil && g.Context == verdict.Context {
		verdict.Unbound = g.Unbound
	}
	earns := offer.Kind != crdt.KindDecomposition && (g == nil || g.parent == nil)
	verdict.First = earlier.First || earns && (verdict.Finding.Accepted() && !n.anyHeld(offer) || verdict.Finding == crdt.Proved && n.standsAlone(offer))
	verdict.EverProved = earlier.EverProved || earns && verdict.Finding == crdt.Proved
	n.out.Write.Verdicts = append(n.out.Write.Verdicts, verdict)
	// Junk is not kept. A proof that has held before may hold again after the user's next edit.
	if verdict.Finding.Rejected() && !verdict.EverProved && offer.Author != n.self.key {
		n.unpin(offer)
	}
	n.remember(offer.Record, verdict)
}

// anyHeld reports whether our judge has accepted any certificate like this one.
func (n *Node) anyHeld(like signedOffer) bool {
	for offer := range n.records.view.Offers(like.Body.Subject.Task) {
		found := n.trials.of(offer).verdict.Finding
		if offer.Kind == like.Kind && offer.Body.Subject == like.Body.Subject && (found.Accepted() || found == crdt.BadSource) {
			return true
		}
	}
	return false
}

// standsAlone reports whether we accept no other offer like this one. Where the first
// certificate came with a useless source, the proof that works must be as safe from a flood.
func (n *Node) standsAlone(like signedOffer) bool {
	for offer := range n.records.view.Offers(like.Body.Subject.Task) {
		other := n.trials.of(offer).verdict
		if offer.ID != like.ID && offer.Kind == like.Kind && offer.Body.Subject == like.Body.Subject && (other.Finding.Accepted() || other.EverProved) {
			return false
		}
	}
	return true
}

func (n *Node) remember(offer *crdt.Record, verdict crdt.Verdict) {
	trial := n.trials.byID[offer.ID]
	trial.verdict, trial.fetched = verdict, verdict.Finding.Accepted()
	if verdict.Finding != crdt.Certified {
		trial.rest = rest{}
	}
	n.quota.judged(offer.Author, verdict)
	n.trials.credits.changes.note(offer.Tasks()...)
}

func (n *Node) pin(offer signedOffer) {
	if trial := n.trials.of(offer); !trial.pinned {
		trial.pinned = true
		n.trials.pins[offer.Body.Source]++
		n.trials.pins[offer.Body.Certificate]++
	}
}

func (n *Node) unpin(offer signedOffer) {
	trial := n.trials.of(offer)
	if !trial.pinned {
		return
	}
	trial.pinned = false
	for _, blob := range []crdt.Hash{offer.Body.Source, offer.Body.Certificate} {
		if n.trials.pins[blob]--; n.trials.pins[blob] == 0 {
			delete(n.trials.pins, blob)
			n.trials.unused = append(n.trials.unused, blob)
		}
	}
}

// dropUnusedBlobs comes last, because a later event of the step may pin a blob again.
func (n *Node) dropUnusedBlobs() {
	for _, blob := range n.trials.unused {
		if n.trials.pins[blob] == 0 {
			n.out.Write.DropBlobs = append(n.out.Write.DropBlobs, blob)
		}
	}
	n.trials.unused = nil
}
