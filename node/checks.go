package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify"
)

// check is the next thing to do with one of a goal's candidates.
type check struct {
	kind    JobKind // zero if there is nothing
	urgency urgency
	offer   *crdt.Record
}

// checkOf returns the check that a candidate needs next.
func (n *Node) checkOf(g *goal, offer signedOffer, trial *trial) check {
	if trial.rest.until > n.now {
		n.reviewAt(g, trial.rest.until)
		if trial.rest.exhausted() {
			return check{}
		}
		return check{urgency: postponed, offer: offer.Record}
	}
	switch {
	case !trial.fetched:
		return check{Fetch, fetches, offer.Record}
	case n.awaitsLemmas(g, offer):
		return check{}
	case offer.Kind == crdt.KindDecomposition && g.split.adoptions > mostAdoptions:
		return check{Place, leisurely, offer.Record}
	case offer.Kind == crdt.KindDecomposition: // its parts exist only once it is in its place
		return check{Place, urgent, offer.Record}
	case trial.finding(g) == crdt.Unchecked:
		return check{Judge, urgent, offer.Record}
	case g.spoiled || n.owesVerification(offer) || n.disputed(offer) || n.aboutToSubmit(g, offer),
		g.parent != nil && g.parent.split.assembly.ours:
		return check{Place, urgent, offer.Record}
	}
	return check{Place, leisurely, offer.Record}
}

// better picks between the checks of two candidates of one goal. Suspects
// go last, so that junk with early times cannot keep a real proof waiting.
func (n *Node) better(first, second check) check {
	switch {
	case second.offer == nil:
		return first
	case first.offer == nil || first.urgency == postponed && second.urgency != postponed:
		return second
	case second.urgency != postponed && !n.suspects(second.offer.Author) && n.suspects(first.offer.Author):
		return second
	}
	return first
}

// startCheck starts the first waiting check of an urgency.
func (n *Node) startCheck(of urgency) bool {
	g := n.nextCheck(of)
	if g == nil {
		return false
	}
	offer, _ := asOffer(g.check.offer)
	started := &job{Job: Job{Kind: g.check.kind, Source: offer.Body.Source, Certificate: offer.Body.Certificate}, offer: offer}
	switch started.Of = offer.Kind; started.Kind {
	case Fetch:
		started.Holders = n.holders(offer)
		n.pin(offer)
	case Assemble:
		n.prepareAssembly(g, started)
	default:
		started.Uses = n.givenUses(offer)
	}
	g.checking = n.start(g, started)
	n.want(g, check{})
	return true
}

// holders lists whom to ask for a candidate's blobs: those who must have them,
// our own neighbours first, and then a few neighbours who may.
func (n *Node) holders(offer signedOffer) []crdt.Key {
	const guesses = 3
	keys := []crdt.Key{offer.Author}
	for result := range n.verifications(offer) {
		if result.Body.Finding.Accepted() && len(keys) <= verifierCount {
			keys = append(keys, result.Author)
		}
	}
	var near, far []crdt.Key
	for _, key := range keys {
		switch {
		case n.links.to(key) != nil:
			near = append(near, key)
		case key != n.self.key && n.roster.byKey[key].alive():
			far = append(far, key)
		}
	}
	for _, at := range n.random.Perm(len(n.links.peers))[:min(guesses, len(n.links.peers))] {
		if key := n.links.peers[at].key; !slices.Contains(near, key) {
			near = append(near, key)
		}
	}
	return append(near, far...)
}

// endCheck closes a check. It returns nil if the result no longer matters.
func (n *Node) endCheck(id JobID) *job {
	ended := n.end(id)
	if ended == nil {
		return nil
	}
	ended.goal.checking = nil
	if n.trials.byID[ended.offer.ID] == nil { // its record was dropped meanwhile
		n.trials.unused = append(n.trials.unused, ended.Source, ended.Certificate)
		return nil
	}
	if ended.cancelled {
		return nil
	}
	return ended
}

func (e Fetched) apply(n *Node) {
	fetch := n.endCheck(e.Job)
	if fetch == nil {
		return
	}
	trial := n.trials.of(fetch.offer)
	if trial.fetched = e.OK; !e.OK {
		trial.rest = trial.rest.after(n.now)
	} else {
		n.loans.lend(fetch.offer, e.Bytes)
	}
}

func (e Checked) apply(n *Node) {
	ended := n.endCheck(e.Job)
	if ended == nil {
		return
	}
	g, offer := ended.goal, ended.offer
	n.queue.checked(ended, e)
	if e.Verdict.Outcome != verify.Accept && e.Verdict.Outcome != verify.Reject {
		trial := n.trials.of(offer)
		trial.rest, trial.fetched = trial.rest.after(n.now), false // perhaps a blob is damaged
		if trial.rest.setbacks == maxSetbacks {
			n.notifyOf(offer.Body.Agent, NoticeWarning, g.Task, "its "+nounFor(offer.Kind)+" cannot be decided here: "+e.Verdict.Reason)
		}
		return
	}
	verdict := withDetails(crdt.Verdict{Context: ended.context, Finding: findingOf(ended, e.Verdict.Outcome), Reason: clip(e.Verdict.Reason)}, e.Counterexample, e.Parts)
	n.noticeVerdict(g, offer, verdict)
	n.rule(offer, verdict)
	n.publishVerification(g, offer, verdict, e.Spent)
}

func findingOf(check *job, outcome verify.Outcome) crdt.Finding {
	// Only a proof has two checks, since only its source goes into the user's files.
	first, last := check.Kind == Judge || check.Of != crdt.KindCandidate, check.Kind == Place || check.Of != crdt.KindCandidate
	switch {
	case outcome == verify.Accept && last:
		return crdt.Proved
	case outcome == verify.Accept:
		return crdt.Certified
	case first:
		return crdt.BadCertificate
	}
	return crdt.BadSource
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
