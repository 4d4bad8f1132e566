package node

import (
	"cmp"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
)

func (e Attempted) apply(n *Node) {
	attempt := n.jobs.End(e.Job)
	if attempt == nil {
		return
	}
	n.router.PublishHints(attempt.Target, e.Learned)
	if attempt.IsDeep() {
		n.endDeep(attempt, e)
		return
	}
	g, l := attempt.Target, n.lanes.Of(attempt.Route)
	l.Ended(attempt, e.Outcome, e.Spent)
	if !l.IsModel() {
		n.jobs.AddEffort(g, e.Spent)
		n.checks.AttemptEnded(e.Spent)
		n.claims.NoteReach(g, e.Reach)
	}
	missed := e.Outcome == NotFound && !attempt.Cancelled
	g.PrecedentFailed = g.PrecedentFailed || missed && attempt.Precedent != SourceRef{}
	if missed && attempt.Pass {
		n.router.NoteMiss(g, attempt.Budget)
		n.claims.Requeue(g)
		return
	}
	n.claims.Release(g)

	var found *crdt.Record
	switch {
	case e.Outcome == Found:
		n.lanes.Score(attempt, true)
		if attempt.Pass && !attempt.Fenced {
			n.goals.Notify(NoticeAttempt, g.Task, l.Name, "")
		}
		e.Engine = step.ClipTo(e.Engine, crdt.MaxNameBytes) // a provider may have named it
		found = n.publishFound(attempt, e)
	case attempt.Cancelled && e.Fault != route.Breach:
	case e.Outcome == NotFound:
		n.waits.Reset(g)
		n.lanes.Score(attempt, false)
		n.publishFailure(attempt, e)
	default:
		n.backOff(attempt, e)
	}
	n.leases.End(attempt, e.Outcome, found)
}

// endDeep publishes what a deep attempt has found. Its goal has failed already, so the user hears of nothing less.
func (n *Node) endDeep(attempt *jobs.Job, e Attempted) {
	g, finished := attempt.Target, n.deep.Ended(attempt, e.Outcome, e.Spent)
	n.jobs.AddEffort(g, e.Spent)
	switch {
	case e.Outcome == Found:
		if !attempt.Fenced {
			n.goals.Notify(NoticeAttempt, g.Task, attempt.Lane, "")
		}
		n.publishFound(attempt, e)
	case finished && n.offers.TacticsMaySplit(g) && n.leftSketch(attempt, e):
		n.publishSketch(attempt, e)
	}
}

// leftSketch reports whether an attempt has ended in a sketch that may be published.
func (n *Node) leftSketch(attempt *jobs.Job, e Attempted) bool {
	g := attempt.Target
	return e.Kind == ResultSketch && attempt.MaySplit && !g.Gone && !attempt.Fenced && n.offers.ValidParts(g, e.Parts) && len(n.offers.FalseParts(e.Parts)) == 0
}

func (e Assembled) apply(n *Node) {
	ended := n.checks.End(e.Job)
	if ended == nil {
		return
	}
	if e.Outcome == Found {
		e.Engine, e.Spent, ended.Epoch = ended.PartsLane, e.Spent+ended.PartsSpent, n.claims.NextEpoch()
		n.publishFound(ended, Attempted(e))
	}
	n.checks.Assembled(ended, e.Outcome, e.Lesson)
}

// publishFound publishes the proof or refutation that a job found. It returns the record.
func (n *Node) publishFound(job *jobs.Job, e Attempted) *crdt.Record {
	g, offer := job.Target, n.offerOf(job, e)
	if e.Kind == ResultRefutation {
		record := n.publishOffer(job, crdt.Refutation{Offer: offer}, e.Result)
		if !job.Fenced {
			n.goals.Notify(NoticeRefuted, g.Task, job.Lane, step.Clip(e.Counterexample))
		}
		return record
	}
	record := n.publishOffer(job, offer, e.Result)
	if !job.Fenced && !g.Strict { // a strict goal is proved when its receipt comes
		n.goals.Notify(NoticeProved, g.Task, job.Lane, step.Clip(e.Note))
	}
	return record
}

// publishFailure publishes that an attempt found no proof, and any reduction or sketch that it left. A goal that has one has not failed.
func (n *Node) publishFailure(attempt *jobs.Job, e Attempted) {
	if e.Kind == ResultReduction && !attempt.Target.Gone && !attempt.Fenced {
		n.publishReduction(attempt, e)
		return
	}
	lesson := n.router.PublishFailure(attempt, e.Lesson, e.Wants, e.Related)
	if !n.leftSketch(attempt, e) {
		n.router.TellNoProof(attempt, n.router.LessonToShow(lesson))
		return
	}
	n.publishSketch(attempt, e)
}

// publishReduction publishes a proof from open lemmas, and that the attempt found none without them. If a lemma
// has fallen meanwhile it publishes nothing, and the goal is tried again.
func (n *Node) publishReduction(attempt *jobs.Job, e Attempted) {
	g, offer := attempt.Target, n.offerOf(attempt, e)
	if n.offers.WhyVoid(offer) != "" {
		return
	}
	open := n.offers.Unproved(e.Uses)
	n.router.PublishFailure(attempt, e.Lesson, open, e.Related)
	g.Tried = true
	n.publishOffer(attempt, offer, e.Result)
	if len(open) > 0 {
		n.goals.Notify(NoticeReduced, g.Task, attempt.Lane, offers.ToLemmas(open))
	}
}

func (n *Node) offerOf(job *jobs.Job, e Attempted) crdt.Candidate {
	lane := cmp.Or(e.Engine, job.Lane)
	agent, byAgent := lanes.AgentOf(lane)
	if !byAgent {
		agent = n.env.Agent
	}
	return crdt.Candidate{
		Subject: job.Goal, Source: e.SourceHash, Certificate: e.CertificateHash, Uses: e.Uses, Epoch: job.Epoch, Late: job.Fenced,
		Agent: agent, Lane: lane, Spent: e.Spent, Retries: e.Retries,
	}
}

// publishOffer signs, saves and gossips an offer that our own job has made and judged.
func (n *Node) publishOffer(job *jobs.Job, body crdt.Body, found Result) *crdt.Record {
	offer, _ := goals.AsOffer(n.store.PublishAbout(job.Target, body, step.Never))
	details := records.Details{Note: found.Note, Counterexample: found.Counterexample, Parts: found.Parts}
	verdict := records.NewVerdict(job.Context, crdt.Proved, "", details)
	verdict.Restatements = found.Restatements
	if found.Kind == ResultReduction {
		for _, used := range found.Uses { // all of them, since the job does not say which were open
			verdict.Assumed = append(verdict.Assumed, used.Task)
		}
	}
	n.store.SaveVerdict(offer, verdict)
	return offer.Record
}

// backOff follows an attempt that did not run its course, which says nothing of the goal and so leaves no record.
func (n *Node) backOff(attempt *jobs.Job, e Attempted) {
	g, l := attempt.Target, n.lanes.Of(attempt.Route)
	n.claims.Republish()
	switch {
	case e.Outcome == Locked:
		g.Backoff.Until = n.env.Now.Add(2 * time.Second)
	case e.Outcome == Unsuited:
		n.router.NoteUnsuited(g, l)
		n.router.TellNoProof(attempt, step.Clip(e.Lesson))
	case e.Fault != 0:
		if e.Fault != route.Quota {
			n.router.NoteFault(g)
		}
		n.lanes.Suspend(l, e.Fault, e.RetryAfter, e.Lesson)
	default:
		g.Backoff.Extend(n.env.Now)
		if g.Backoff.Setbacks == step.MaxSetbacks {
			n.goals.Notify(NoticeWarning, g.Task, "", "set aside, because its attempts keep breaking down: "+e.Lesson)
		}
	}
}
