package node

import (
	"cmp"
	"iter"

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
				counts = n.admitted(g, offer) && n.usesAccepted(g, offer)
			case offer.Kind == crdt.KindRefutation:
				counts = unchecked && !offer.Body.Late
			default:
				counts = unchecked && !offer.Body.Late && g.splittable() && g.split.sketch == nil && n.usesAccepted(g, offer)
			}
			if counts && !yield(offer) {
				return
			}
		}
	}
}

func (n *Node) offerOf(attempt *job, e Attempted) crdt.Candidate {
	return crdt.Candidate{
		Subject:     attempt.Goal,
		Source:      e.SourceHash,
		Certificate: e.CertificateHash,
		Epoch:       attempt.Epoch,
		Agent:       n.config.Agent,
		Lane:        cmp.Or(e.Engine, attempt.Lane),
		Spent:       e.Spent,
		Late:        attempt.fenced,
		Uses:        e.Uses,
		Retries:     e.Retries,
	}
}

// announceOffer publishes what an attempt found. It returns the record, if that is a proof.
func (n *Node) announceOffer(attempt *job, e Attempted) *crdt.Record {
	g, offer := attempt.goal, n.offerOf(attempt, e)
	if e.Kind == ResultRefutation {
		n.vouch(attempt, crdt.Refutation{Offer: offer}, e.Result)
		if !attempt.fenced {
			n.notifyFrom(attempt.Lane, NoticeRefuted, g.Task, clip(e.Counterexample))
		}
		return nil
	}
	record := n.vouch(attempt, offer, e.Result)
	if !attempt.fenced && !g.lease.strict { // a strict goal is proved when its receipt comes
		n.notifyFrom(attempt.Lane, NoticeProved, g.Task, "")
	}
	return record
}

// vouch publishes an offer that our own job has made and judged.
func (n *Node) vouch(maker *job, body crdt.Body, found Result) *crdt.Record {
	record := n.publishAbout(maker.goal, body, never)
	offer, _ := asOffer(record)
	n.rule(offer, withDetails(crdt.Verdict{Context: maker.context, Finding: crdt.Proved}, found.Counterexample, found.Parts))
	return record
}

// longestPart bounds the statement of a part as it is saved and shown.
const longestPart = 8 << 10

// withDetails adds to a verdict what is to be saved with it.
func withDetails(verdict crdt.Verdict, counterexample string, parts []crdt.Part) crdt.Verdict {
	verdict.Counterexample = clip(counterexample)
	for _, part := range parts {
		part.Statement = excerpt(part.Statement, longestPart)
		verdict.Parts = append(verdict.Parts, part)
	}
	return verdict
}
