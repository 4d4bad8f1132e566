package node

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/backpressure"
)

var signerNamed = parts.Signer

// checkBench drives one node with one worker, and answers its fetches itself.
type checkBench struct {
	*Node
	t       *testing.T
	clock   crdt.Time
	job     Job // that the worker has; its ID is zero if none
	notices []Notice
}

func newCheckBench(t *testing.T, name string, goals []Goal, trusted ...*crdt.Signer) *checkBench {
	config := Config{
		Signer: signerNamed(name), Agent: name, Mesh: Private, Workers: 1, Lane: TacticLane(time.Second),
		Quota: Quota{Author: 1 << 30, Strangers: 1 << 30, Total: 1 << 30},
	}
	for _, signer := range trusted {
		config.Trusted = append(config.Trusted, signer.Key())
	}
	b := &checkBench{Node: New(config, crdt.Snapshot{}), t: t, clock: 1e12}
	b.step(Limited{}, FileRead{Path: "A.lean", Goals: goals}, ProjectRead{})
	return b
}

func numberedGoals(count int) (goals []Goal) {
	for i := range count {
		goals = append(goals, Goal{Subject: crdt.Subject{Task: crdt.Task(fmt.Sprint("g", i))}, File: "A.lean", Line: i})
	}
	return goals
}

func (b *checkBench) step(events ...Event) {
	for len(events) > 0 {
		effects := b.Step(b.clock, events...)
		b.notices, events = append(b.notices, effects.Notices...), nil
		for _, job := range effects.Start {
			if job.Kind == Fetch {
				events = append(events, Fetched{Job: job.ID, OK: true})
			} else {
				b.job = job
			}
		}
	}
}

func (b *checkBench) offer(author *crdt.Signer, g Goal) *crdt.Record {
	record := author.Sign(b.clock, 0, crdt.Candidate{Subject: g.Subject, Source: crdt.Hash(author.Key())})
	b.step(Heard{Records: []*crdt.Record{record}})
	return record
}

// finish ends the worker's job after the given time, and returns it.
func (b *checkBench) finish(spent time.Duration, outcome verify.Outcome) Job {
	job := b.job
	require.NotZero(b.t, job.ID, "the worker is idle")
	b.job, b.clock = Job{}, b.clock.Add(spent)
	if job.Kind == Attempt {
		b.step(Attempted{Job: job.ID, Outcome: NotFound, Result: Result{Spent: spent}})
	} else {
		b.step(Checked{Job: job.ID, Verdict: verify.Verdict{Outcome: outcome}, Spent: spent})
	}
	return job
}

func TestChecksGoByMeasuredImpactAndEvidence(t *testing.T) {
	author, witness, stranger := signerNamed("author"), signerNamed("witness"), signerNamed("stranger")
	goals := numberedGoals(6)
	goals[4].Blocker, goals[5].Blocker = "g3", "g3"
	b := newCheckBench(t, "us", goals, author, witness)
	b.step(Limited{Workers: 1}) // an attempt keeps the worker busy while the line forms
	vouch := func(by *crdt.Signer, g Goal) {
		finding := crdt.Verification{Task: g.Task, Candidate: b.offer(author, g).ID, Finding: crdt.Proved}
		b.step(Heard{Records: []*crdt.Record{by.Sign(b.clock, 0, finding)}})
	}
	vouch(witness, goals[0])
	vouch(stranger, goals[1])
	b.offer(author, goals[2])
	b.offer(author, goals[3])
	require.Equal(t, Attempt, b.finish(0, "").Kind)

	var order []crdt.Task
	for b.job.Kind == Judge {
		order = append(order, b.finish(0, verify.Undecided).Goal.Task)
		if b.job.Kind == Attempt {
			b.finish(time.Millisecond, "")
		}
	}
	require.Equal(t, []crdt.Task{"g3", "g1", "g2", "g0"}, order)
}

func TestDearCheckIsNotStarvedByCheapOnes(t *testing.T) {
	author, goals := signerNamed("author"), numberedGoals(400)
	b := newCheckBench(t, "us", goals, author)
	b.step(Limited{Workers: 1})
	b.offer(author, goals[399])
	b.finish(0, "")
	b.offer(author, goals[398])
	require.Equal(t, Judge, b.finish(0, verify.Accept).Kind) // g399 now waits to be placed
	began := b.clock
	for i := 397; b.job.Kind != Place; i-- {
		b.offer(author, goals[i])
		b.finish(time.Second/4, verify.Accept)
		require.LessOrEqual(t, b.clock.Sub(began), (backpressure.MaxWait+1)*time.Second)
	}
	require.Equal(t, crdt.Task("g399"), b.job.Goal.Task)
}

func TestJunkStallsNeitherAttemptsNorHonestChecks(t *testing.T) {
	honest, goals := signerNamed("honest"), numberedGoals(600)
	b := newCheckBench(t, "us", goals, honest)
	b.step(Limited{Workers: 1})
	for i, g := range goals[100:500] {
		b.offer(signerNamed(fmt.Sprint("junk", i)), g)
	}
	require.Zero(t, b.Status().Debt)
	for _, g := range goals[500:520] {
		b.offer(honest, g)
	}
	var junk, attempts, honestChecks int
	for honestChecks < 40 { // each is judged, then placed
		outcome := verify.Reject
		switch {
		case b.job.Kind == Attempt:
			attempts++
		case b.job.Source == crdt.Hash(honest.Key()):
			honestChecks, outcome = honestChecks+1, verify.Accept
		default:
			junk++
		}
		b.finish(100*time.Millisecond, outcome)
	}
	require.Positive(t, junk, "a newcomer's proof looks like junk, and must get its turn")
	require.LessOrEqual(t, junk, attempts)
	require.LessOrEqual(t, junk, honestChecks+1)
}

func TestDisagreementIsShownOnce(t *testing.T) {
	author, liar, goals := signerNamed("author"), signerNamed("liar"), numberedGoals(1)
	b := newCheckBench(t, "us", goals)
	offer := b.offer(author, goals[0])
	b.step(Limited{Workers: 1})
	b.finish(0, verify.Accept)
	finding := crdt.Verification{Task: "g0", Candidate: offer.ID, Finding: crdt.BadSource, Reason: "\x1b[2J"}
	b.step(Heard{Records: []*crdt.Record{liar.Sign(b.clock, 0, finding)}})
	require.Empty(t, b.Status().Disputed, "we have not yet tried the source")
	b.finish(0, verify.Accept)
	b.step(Heard{Records: []*crdt.Record{liar.Sign(b.clock+1, 0, finding)}})

	disputes := slices.DeleteFunc(b.notices, func(notice Notice) bool { return notice.Event != NoticeDisputed })
	require.Len(t, disputes, 1)
	require.Contains(t, disputes[0].Detail, `rejects the proof ("\x1b[2J")`)
	require.Equal(t, []crdt.Task{"g0"}, b.Status().Disputed)
	require.Equal(t, 1, b.Status().Goals[Proved], "a peer's word changes nothing")

	b.step(GoalsMerged{Tasks: []crdt.Task{"g0"}})
	b.clock = b.clock.Add(time.Second)
	b.step(Tick{})
	require.Empty(t, b.Status().Disputed, "a dispute goes with its goal")
}

// ForgetViews has the next Graph and Credits worked out from nothing.
func (n *Node) ForgetViews() { n.goals.Changed, n.goals.Relinked = nil, nil }
