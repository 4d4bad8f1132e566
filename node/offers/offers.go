// Package offers decides which of a goal's proofs, refutations and sketches count. The
// outcome depends only on the records and our own verdicts, never on the order in which they came.
package offers

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/trust"
	"github.com/qedmesh/qedmesh/node/waits"
)

// Resolver reads the store, and writes what it finds into the goals.
type Resolver struct {
	env        *step.Env
	goals      *goals.Table
	anchors    *trust.Anchors
	store      *records.Store
	waits      *waits.Timer
	splitLimit time.Duration
}

// New returns a resolver that lets strangers' splits keep us off a goal for splitLimit.
func New(env *step.Env, table *goals.Table, anchors *trust.Anchors, store *records.Store, timer *waits.Timer, splitLimit time.Duration) *Resolver {
	return &Resolver{env, table, anchors, store, timer, splitLimit}
}

// Review sets the goal's leader, refutation or reduction. It returns the offers whose check could
// change that, the most telling first, and how the goal should be split.
func (r *Resolver) Review(g *goals.Goal) (unchecked []goals.Offer, split Division) {
	reduction := g.Reduction
	g.Leader, g.Refutation, g.Reduction = nil, nil, nil
	r.dropLostAssumptions(g)
	unchecked = r.findLeader(g)
	if g.Leader != nil {
		r.confirmLeader(g)
	} else {
		refutations := r.findRefutation(g)
		if g.Refutation != nil {
			unchecked = nil // no proof of it is worth a check
		}
		unchecked = append(unchecked, refutations...)
	}
	open := g.Leader == nil && g.Refutation == nil
	g.Rechecking = open && r.acceptedBeforeEdit(g)
	if open && !g.Rechecking {
		unchecked = append(unchecked, r.findReduction(g)...)
	}
	r.tellIfVoid(g, reduction)
	if !open || g.Rechecking || !g.Splittable() {
		return unchecked, Division{}
	}
	sketches, split := r.findSketch(g)
	return append(unchecked, sketches...), split
}

// needsCheck lists an offer as unchecked, and has the goal reviewed when the offer's backoff ends.
func (r *Resolver) needsCheck(unchecked []goals.Offer, g *goals.Goal, offer goals.Offer) []goals.Offer {
	if until := r.store.Progress(offer.ID).Backoff.Until; until > r.env.Now {
		r.goals.ReviewAt(g, until)
	}
	return append(unchecked, offer)
}

// Contenders yields the proofs that could lead the goal, earliest first. Those that use fewer lemmas
// come before all others, or a backdated copy padded with lemmas could delay a proof's pull request.
func (r *Resolver) Contenders(g *goals.Goal) iter.Seq[goals.Offer] {
	return func(yield func(goals.Offer) bool) {
		var withLemmas []goals.Offer
		for offer := range crdt.About[crdt.Candidate](r.store.View, g.Task) {
			switch {
			case offer.Body.Subject != g.Subject || !r.Admitted(g, offer):
			case len(offer.Body.Uses) > 0:
				withLemmas = append(withLemmas, offer)
			case !yield(offer):
				return
			}
		}
		slices.SortStableFunc(withLemmas, byLemmaCount)
		for _, offer := range withLemmas {
			if r.UsesAccepted(g, offer) && !yield(offer) {
				return
			}
		}
	}
}

func byLemmaCount(a, b goals.Offer) int { return len(a.Body.Uses) - len(b.Body.Uses) }

// findLeader looks for the first contender that our own judge accepts. Later ones are left alone until it falls.
func (r *Resolver) findLeader(g *goals.Goal) (unchecked []goals.Offer) {
	for offer := range r.Contenders(g) {
		progress := r.store.Progress(offer.ID)
		finding := progress.Finding(g)
		// Once one source has failed, a certificate alone no longer settles
		// the goal, or a stream of useless sources could keep us off it for good.
		g.SawBadSource = g.SawBadSource || finding == crdt.BadSource || finding == crdt.Certified && progress.Backoff.Exhausted()
		if finding != crdt.Proved && !finding.Rejected() {
			unchecked = r.needsCheck(unchecked, g, offer)
		}
		if finding == crdt.Proved || finding == crdt.Certified && !g.SawBadSource {
			g.Leader = new(offer)
			return unchecked
		}
	}
	if late, finding := r.Evidence(g); late != nil && finding != crdt.Proved {
		return r.needsCheck(unchecked, g, *late)
	}
	return unchecked
}

// Prefer gives the lead to another contender once our own checks have passed it. Until then it returns it as unchecked.
func (r *Resolver) Prefer(g *goals.Goal, id crdt.Hash, mayCheck bool) (unchecked []goals.Offer) {
	if g.Leader == nil || g.Leader.ID == id {
		return nil
	}
	for offer := range r.Contenders(g) {
		switch finding := r.store.Finding(g, offer.ID); {
		case offer.ID != id || finding.Rejected():
		case finding == crdt.Proved:
			g.Leader = new(offer)
		case mayCheck:
			return r.needsCheck(nil, g, offer)
		}
	}
	return nil
}

// acceptedBeforeEdit reports whether we accepted a proof of this very statement, and have
// yet to check it in the file as it is now. With no node running, that lasts.
func (r *Resolver) acceptedBeforeEdit(g *goals.Goal) bool {
	lost := func(used crdt.Subject) bool {
		lemma := r.goals.ByTask[used.Task]
		return lemma != nil && (lemma.Subject != used || lemma.Leader == nil && !lemma.Rechecking)
	}
	for offer := range crdt.About[crdt.Candidate](r.store.View, g.Task) {
		progress := r.store.Progress(offer.ID)
		accepted := progress.Verdict.Finding == crdt.Proved || progress.Verdict.Finding == crdt.Certified && !g.SawBadSource
		if accepted && len(progress.Verdict.Assumed) == 0 && progress.Finding(g) == crdt.Unchecked && !progress.Backoff.Exhausted() &&
			offer.Body.Subject == g.Subject && r.Admitted(g, offer) && !slices.ContainsFunc(offer.Body.Uses, lost) {
			return true
		}
	}
	return false
}

// findRefutation looks for the earliest refutation that our judge accepts. After an edit
// that leaves the statement and all under it alone, one stands while it is judged again.
func (r *Resolver) findRefutation(g *goals.Goal) (unchecked []goals.Offer) {
	for offer := range r.ofKind(crdt.KindRefutation, g.Subject) {
		progress := r.store.Progress(offer.ID)
		if progress.Finding(g) == crdt.Unchecked {
			unchecked = r.needsCheck(unchecked, g, offer)
		}
		if verdict := progress.Verdict; verdict.Finding == crdt.Proved && (verdict.Context == g.Context || verdict.Unbound == g.Unbound) {
			g.Refutation = new(offer)
			break
		}
	}
	return unchecked
}

// ofKind yields the offers of one kind for a subject, earliest first, but for those of fenced attempts.
func (r *Resolver) ofKind(kind crdt.Kind, subject crdt.Subject) iter.Seq[goals.Offer] {
	return r.ofKinds(func(other crdt.Kind) bool { return other == kind }, subject)
}

func (r *Resolver) ofKinds(isWanted func(crdt.Kind) bool, subject crdt.Subject) iter.Seq[goals.Offer] {
	return func(yield func(goals.Offer) bool) {
		for offer := range r.store.View.Offers(subject.Task) {
			if isWanted(offer.Kind) && offer.Body.Subject == subject && !offer.Body.Late && !yield(offer) {
				return
			}
		}
	}
}

// WaitForCheck returns the wait for an offer that would settle or split the goal if it were sound.
func (r *Resolver) WaitForCheck(g *goals.Goal) goals.Wait {
	for offer := range r.store.View.Offers(g.Task) {
		progress := r.store.Progress(offer.ID)
		var counts bool
		switch finding := progress.Finding(g); {
		case offer.Body.Subject != g.Subject || finding.Rejected() || progress.Backoff.Exhausted():
		case offer.Kind == crdt.KindCandidate:
			counts = r.Admitted(g, offer) && r.UsesAccepted(g, offer)
		case finding == crdt.Unchecked && !offer.Body.Late:
			counts = offer.Kind == crdt.KindRefutation || g.Splittable() && !g.Split.IsFirm() && !goals.IsTentative(&offer) && r.UsesAccepted(g, offer)
		}
		if !counts {
			continue
		}
		if wait := r.waits.For(g, goals.PeersOffer, offer.Author, math.MaxInt64); wait.Readiness != goals.Ready {
			return wait
		}
	}
	return goals.Wait{}
}

// HasReceipt reports whether an anchor has signed a receipt for one of the goal's proofs.
func (r *Resolver) HasReceipt(g *goals.Goal, proof crdt.Hash) bool {
	for receipt := range crdt.About[crdt.Receipt](r.store.View, g.Task) {
		if receipt.Body.Candidate == proof && r.anchors.Has(receipt.Author) {
			return true
		}
	}
	return false
}

// Admitted reports whether a proof may lead its goal. One of a strict goal, or of a fenced attempt, needs a receipt.
func (r *Resolver) Admitted(g *goals.Goal, offer goals.Offer) bool {
	return !g.Strict && !offer.Body.Late || r.HasReceipt(g, offer.ID)
}

// Evidence returns a strict goal's best proof that lacks a receipt, or nil, and our finding on
// it. We check it like any other, so that it outlives its author and can be salvaged.
func (r *Resolver) Evidence(g *goals.Goal) (best *goals.Offer, finding crdt.Finding) {
	if !g.Strict {
		return nil, crdt.Unchecked
	}
	for offer := range crdt.About[crdt.Candidate](r.store.View, g.Task) {
		switch found := r.store.Finding(g, offer.ID); {
		case offer.Body.Subject != g.Subject || found.Rejected() || r.HasReceipt(g, offer.ID) || !r.UsesAccepted(g, offer):
		case found == crdt.Proved:
			return new(offer), found
		case best == nil && !r.store.Progress(offer.ID).Backoff.Exhausted():
			best, finding = new(offer), found
		}
	}
	return best, finding
}

// Precedent returns the latest proof that we accepted for the goal's task under another binding: before its
// statement or toolchain changed, or while it was a part of a split that has since merged. It often still works.
func (r *Resolver) Precedent(g *goals.Goal) (latest step.SourceRef) {
	for offer := range crdt.About[crdt.Candidate](r.store.View, g.Task) {
		if offer.Body.Subject != g.Subject && r.store.Progress(offer.ID).Verdict.Finding.Accepted() {
			latest = step.SourceRef{Goal: offer.Body.Subject, Source: offer.Body.Source, Engine: offer.Body.Lane}
		}
	}
	return latest
}
