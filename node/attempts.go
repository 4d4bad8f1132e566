package node

import (
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// failureLife is how long a failure stands before its author tries again.
	failureLife = 7 * 24 * time.Hour
	// lockedRest is how long to leave a goal that another local process holds.
	lockedRest = 2 * time.Second
)

// Effort is the time that this run has spent on attempts.
type Effort struct {
	Attempts time.Duration `json:"attempt_ns"`
	// Duplicated is the part spent on goals that a peer took or proved meanwhile.
	Duplicated time.Duration `json:"duplicated_ns"`
}

func (b *batch) running() bool { return b.goals[0].attempt != nil }

func (n *Node) anyBatchWaiting() bool {
	return slices.ContainsFunc(n.claims.batches, func(b *batch) bool { return !b.running() })
}

// startAttempt starts on the next goal of a batch that has settled, claiming a
// batch first if a worker lacks one.
func (n *Node) startAttempt() bool {
	for n.mayAttempt() {
		for _, b := range n.claims.batches {
			if g := b.goals[0]; !b.running() && n.due(b.readyAt) && n.admit(g) {
				g.attempt = n.start(g, &job{Job: Job{Kind: Attempt, Epoch: n.attemptEpoch(g), Lane: n.config.Lane.Name, Budget: n.config.Lane.Budget}})
				n.queue.pace.started++
				n.notify(NoticeAttempt, g.Task, "")
				return true
			}
		}
		if len(n.claims.batches) >= n.fanOut() || !n.claimBatch() {
			break
		}
	}
	return false
}

// fence ends the standing of the attempt at a goal, if there is one. Whatever
// it still finds is kept only as late evidence.
func (n *Node) fence(g *goal, why string) {
	if g.attempt != nil && !g.attempt.fenced {
		g.attempt.fenced = true
		n.notify(NoticeFenced, g.Task, why)
	}
	n.abandon(g)
}

func (e Attempted) apply(n *Node) {
	attempt := n.end(e.Job)
	if attempt == nil {
		return
	}
	g := attempt.goal
	g.attempt = nil
	n.release(g)
	n.jobs.effort.Attempts += e.Spent
	if g.hold == solved || g.hold == peerClaimed || n.goals.merged[g.Task] {
		n.jobs.effort.Duplicated += e.Spent
	}
	n.queue.attempted(e.Spent)

	var proof *crdt.Record
	switch {
	case e.Outcome == Found:
		proof = n.announceProof(attempt, e)
	case attempt.cancelled:
	case e.Outcome == NotFound:
		g.patience = patience{}
		n.announceFailure(attempt, e.Lesson)
	case e.Outcome == Locked:
		g.rest.until, n.claims.shrunk = n.now.Add(lockedRest), true
	default:
		g.rest, n.claims.shrunk = g.rest.after(n.now), true
		if g.rest.setbacks == maxSetbacks {
			n.notify(NoticeWarning, g.Task, "set aside, because its attempts keep breaking down: "+e.Lesson)
		}
	}
	n.endLease(attempt, e.Outcome, proof)
}

func (n *Node) announceProof(attempt *job, found Attempted) *crdt.Record {
	g := attempt.goal
	proof := crdt.Candidate{
		Subject:     attempt.Goal,
		Source:      found.Source,
		Certificate: found.Certificate,
		Epoch:       attempt.Epoch,
		Agent:       n.config.Agent,
		Lane:        n.config.Lane.Name,
		Spent:       found.Spent,
		Late:        attempt.fenced,
	}
	record := n.publishAbout(g, proof, 0)
	n.rule(candidate{Record: record, Body: proof}, crdt.Verdict{Context: attempt.context, Finding: crdt.Proved})
	if !attempt.fenced && !g.lease.strict { // a strict goal is proved when its receipt comes
		n.notify(NoticeProved, g.Task, "")
	}
	return record
}

func (n *Node) announceFailure(attempt *job, lesson string) {
	lesson = clip(lesson)
	failure := crdt.Failure{Subject: attempt.Goal, Lane: n.config.Lane.Name, Budget: attempt.Budget, Lesson: lesson, Header: attempt.header}
	n.publishAbout(attempt.goal, failure, n.now.Add(failureLife))
	n.notify(NoticeFailed, attempt.Goal.Task, lesson)
}

// clip cuts text to what a record may carry.
func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), crdt.MaxLessonBytes)], "")
}
