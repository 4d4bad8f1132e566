package node

import (
	"iter"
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

// contenders yields the candidates that could lead the goal, earliest first. Those
// that lean on fewer lemmas come before all others, or a backdated copy padded
// with lemmas could hold back a proof's pull request.
func (n *Node) contenders(g *goal) iter.Seq[signedOffer] {
	return func(yield func(signedOffer) bool) {
		var leaning []signedOffer
		for offer := range crdt.About[crdt.Candidate](n.records.view, g.Task) {
			switch {
			case offer.Body.Subject != g.Subject || !n.admitted(g, offer):
			case len(offer.Body.Leans) > 0:
				leaning = append(leaning, offer)
			case !yield(offer):
				return
			}
		}
		slices.SortStableFunc(leaning, func(a, b signedOffer) int { return len(a.Body.Leans) - len(b.Body.Leans) })
		for _, offer := range leaning {
			if n.leansHold(g, offer) && !yield(offer) {
				return
			}
		}
	}
}

// reviewCandidates settles whether the goal is proved, refuted or split, and which
// check would tell us most.
func (n *Node) reviewCandidates(g *goal) {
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
			offer.Body.Subject == g.Subject && n.admitted(g, offer) && !slices.ContainsFunc(offer.Body.Leans, lost) {
			return true
		}
	}
	return false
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
		started.Leans = n.givenLeans(offer)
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
	verdict := e.into(crdt.Verdict{Context: ended.context, Finding: findingOf(ended, e.Verdict.Outcome), Reason: clip(e.Verdict.Reason)})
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
