package node

import (
	"cmp"
	"iter"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// signedOffer is a proof, a refutation or a sketch, as its record's Kind says. All
// three are fetched, checked, rationed and pruned by the same rules.
type signedOffer = crdt.Entry[crdt.Candidate]

func asOffer(record *crdt.Record) (signedOffer, bool) {
	body, ok := record.Offer()
	return signedOffer{Record: record, Body: body}, ok
}

func nounFor(kind crdt.Kind) string {
	switch kind {
	case crdt.KindRefutation:
		return "refutation"
	case crdt.KindDecomposition:
		return "sketch"
	}
	return "proof"
}

// offersOf yields the offers of one kind at a binding that a fence has not made
// late, earliest first.
func (n *Node) offersOf(kind crdt.Kind, subject crdt.Subject) iter.Seq[signedOffer] {
	return func(yield func(signedOffer) bool) {
		for offer := range n.records.view.Offers(subject.Task) {
			if offer.Kind == kind && offer.Body.Subject == subject && !offer.Body.Late && !yield(offer) {
				return
			}
		}
	}
}

// undecided yields the offers that would keep us off the goal, if they held.
func (n *Node) undecided(g *goal) iter.Seq[signedOffer] {
	return func(yield func(signedOffer) bool) {
		for offer := range n.records.view.Offers(g.Task) {
			var counts bool
			switch unchecked := n.trials.of(offer).finding(g) == crdt.Unchecked; {
			case offer.Body.Subject != g.Subject:
			case offer.Kind == crdt.KindCandidate:
				counts = n.admitted(g, offer) && n.leansHold(g, offer)
			case offer.Kind == crdt.KindRefutation:
				counts = unchecked && !offer.Body.Late
			default:
				counts = unchecked && !offer.Body.Late && g.splittable() && g.split.sketch == nil && n.leansHold(g, offer)
			}
			if counts && !yield(offer) {
				return
			}
		}
	}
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

// reviewRefutations finds the earliest refutation that our judge accepts, and returns
// the check that it or an earlier one needs. After an edit that leaves the statement
// alone, one stands while it is judged again.
func (n *Node) reviewRefutations(g *goal) (next check) {
	for offer := range n.offersOf(crdt.KindRefutation, g.Subject) {
		trial := n.trials.of(offer)
		if trial.finding(g) == crdt.Unchecked {
			next = n.better(next, n.checkOf(g, offer, trial))
		}
		if trial.verdict.Finding == crdt.Proved {
			g.refutation = new(offer)
			break
		}
	}
	return next
}

func (n *Node) offerOf(attempt *job, e Attempted) crdt.Candidate {
	return crdt.Candidate{
		Subject:     attempt.Goal,
		Source:      e.Source,
		Certificate: e.Certificate,
		Epoch:       attempt.Epoch,
		Agent:       n.config.Agent,
		Lane:        cmp.Or(e.Engine, attempt.Lane),
		Spent:       e.Spent,
		Late:        attempt.fenced,
		Leans:       e.Leans,
		Retries:     e.Retries,
	}
}

// announceOffer publishes what an attempt found. It returns the record, if that is a proof.
func (n *Node) announceOffer(attempt *job, e Attempted) *crdt.Record {
	g, offer := attempt.goal, n.offerOf(attempt, e)
	if e.Of == crdt.KindRefutation {
		n.vouch(attempt, crdt.Refutation{Offer: offer}, e.Yield)
		if !attempt.fenced {
			n.notifyFrom(attempt.Lane, NoticeRefuted, g.Task, clip(e.Counterexample))
		}
		return nil
	}
	record := n.vouch(attempt, offer, e.Yield)
	if !attempt.fenced && !g.lease.strict { // a strict goal is proved when its receipt comes
		n.notifyFrom(attempt.Lane, NoticeProved, g.Task, "")
	}
	return record
}

// vouch publishes an offer that our own job has made and judged.
func (n *Node) vouch(maker *job, body crdt.Body, found Yield) *crdt.Record {
	record := n.publishAbout(maker.goal, body, never)
	offer, _ := asOffer(record)
	n.rule(offer, found.into(crdt.Verdict{Context: maker.context, Finding: crdt.Proved}))
	return record
}

// longestPart bounds the statement of a part as it is saved and shown.
const longestPart = 8 << 10

// into adds to a verdict what is to be saved with it.
func (y Yield) into(verdict crdt.Verdict) crdt.Verdict {
	verdict.Counterexample = clip(y.Counterexample)
	for _, part := range y.Parts {
		part.Statement = excerpt(part.Statement, longestPart)
		verdict.Parts = append(verdict.Parts, part)
	}
	return verdict
}

// noticeVerdict tells the user what our check made of an offer. It comes before
// the verdict is recorded, so that a goal is called refuted or split only once.
func (n *Node) noticeVerdict(g *goal, offer signedOffer, verdict crdt.Verdict) {
	tell := func(kind NoticeKind, detail string) { n.notifyOf(offer.Body.Agent, kind, g.Task, detail) }
	switch {
	case verdict.Finding.Rejected() && offer.Kind != crdt.KindCandidate:
		tell(NoticeRejected, "its "+nounFor(offer.Kind)+": "+verdict.Reason)
	case verdict.Finding.Rejected():
		tell(NoticeRejected, verdict.Reason)
	case offer.Kind == crdt.KindRefutation && !n.anyHeld(offer):
		tell(NoticeRefuted, verdict.Counterexample)
	case offer.Kind == crdt.KindDecomposition && !n.trials.of(offer).verdict.Finding.Accepted():
		tell(NoticeSplit, intoParts(verdict.Parts))
	case verdict.Finding == crdt.Certified:
		tell(NoticeAccepted, "")
	}
}
