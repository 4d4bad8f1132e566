package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/forgemodel"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/verify"
)

var signerNamed = parts.Signer

// submitter is a node with one goal, whose checks all pass and whose attempts never end.
type submitter struct {
	*node.Node
	forge     *forgemodel.Forge
	now, wake crdt.Time
	attempts  int
	parts     []crdt.Part // of any sketch
}

var (
	submitGoal = node.Goal{Subject: crdt.Subject{Task: "g"}, File: "A.lean"}
	submitFile = node.FileRead{Path: "A.lean", Goals: []node.Goal{submitGoal}}
)

func newSubmitter(forge *forgemodel.Forge) *submitter {
	config := node.Config{
		Signer: signerNamed("self"), Agent: "self", Mesh: node.Private,
		Lane: node.TacticLane(time.Second), Workers: 2, Quota: node.DefaultQuota,
	}
	s := &submitter{Node: node.New(config, crdt.Snapshot{}), forge: forge, now: 1 << 40}
	box := outbox.Config{Caps: outbox.Caps{Open: -1, Runs: -1, Own: -1}, GroupSize: 1, Poll: time.Minute}
	s.step(node.StartSubmitting{Outbox: box, Grace: node.DefaultGrace}, node.ProjectRead{})
	s.step(submitFile)
	return s
}

func (s *submitter) step(events ...node.Event) {
	for len(events) > 0 {
		effects := s.Step(s.now, events...)
		events, s.wake = nil, effects.Wake
		if call := effects.Forge.Call; call != nil {
			events = append(events, node.ForgeAnswered(s.forge.Do(s.now, "self", *call)))
		}
		for _, job := range effects.Start {
			switch job.Kind {
			case node.Attempt:
				s.attempts++
			case node.Fetch:
				events = append(events, node.Fetched{Job: job.ID, OK: true})
			case node.Judge, node.Place:
				events = append(events, node.Checked{Job: job.ID, Verdict: verify.Verdict{Outcome: verify.Accept}, Parts: s.parts})
			}
		}
	}
}

func (s *submitter) pass(span time.Duration) {
	end := s.now.Add(span)
	for s.wake != 0 && s.wake <= end {
		s.now = max(s.now, s.wake)
		s.step(node.Tick{})
	}
	s.now = end
}

// hearProof has a peer announce itself for a day, and a proof of the goal.
func (s *submitter) hearProof(peer string, submits bool) *crdt.Record {
	signer := signerNamed(peer)
	proof := signer.Sign(s.now, 0, crdt.Candidate{Subject: submitGoal.Subject, Source: crdt.Sum([]byte(peer)), Agent: peer})
	s.step(node.Heard{Records: []*crdt.Record{signer.Sign(s.now, s.now.Add(24*time.Hour), crdt.Heartbeat{Agent: peer, Submits: submits}), proof}})
	return proof
}

func (s *submitter) hearSubmission(peer string, proof *crdt.Record, number int) {
	record := signerNamed(peer).Sign(s.now, 0, crdt.Submission{Subject: submitGoal.Subject, Candidate: proof.ID, Number: number})
	s.step(node.Heard{Records: []*crdt.Record{record}})
}

func TestAProofIsAdoptedOnceItsAuthorHasHadItsTime(t *testing.T) {
	for submits, left := range map[bool]time.Duration{false: 2 * time.Minute, true: 62 * time.Minute} {
		s := newSubmitter(forgemodel.New())
		s.hearProof("author", submits)
		s.pass(left - time.Second)
		require.Empty(t, s.forge.Pulls)
		s.pass(time.Minute)
		require.Len(t, s.forge.Pulls, 1)
		require.Equal(t, node.Submitted, s.Goals()[0].State)
		require.Equal(t, "author", s.Goals()[0].By)
	}
}

func TestAFalseSubmissionRecordDelaysNothing(t *testing.T) {
	s := newSubmitter(forgemodel.New())
	s.hearSubmission("liar", s.hearProof("donor", false), 7)
	require.Equal(t, node.Proved, s.Goals()[0].State)
	s.pass(node.DefaultGrace + 2*time.Second)
	require.Len(t, s.forge.Pulls, 1)
}

func TestTheProofInAPullRequestLeads(t *testing.T) {
	forge := forgemodel.New()
	forge.Open(0, "later", "g")
	s := newSubmitter(forge)
	s.hearProof("earlier", false)
	s.pass(time.Second)
	s.hearSubmission("later", s.hearProof("later", true), 1)
	s.pass(2 * time.Hour)
	require.Equal(t, "later", s.Goals()[0].By)
	require.Len(t, forge.Pulls, 1)
}

func TestOnlyAPullRequestForTheVeryGoalKeepsItFromBeingAttempted(t *testing.T) {
	forge := forgemodel.New()
	forge.Open(0, "person", "g-s2")
	forge.Open(0, "person", "g2")
	pull := forge.Open(0, "person", "g")
	s := newSubmitter(forge)
	s.pass(48 * time.Hour)
	require.Zero(t, s.attempts)
	pull.State = outbox.PullClosed
	s.pass(2 * time.Minute)
	require.Equal(t, 1, s.attempts)
}

func TestAPullRequestOutlivesABrokenBuildButNotARivalsMerge(t *testing.T) {
	s := newSubmitter(forgemodel.New())
	s.hearProof("donor", false)
	s.pass(48 * time.Hour)
	s.step(node.FileRead{Path: "A.lean", Problem: "an import does not compile"})
	s.pass(time.Hour)
	s.step(submitFile)
	s.pass(time.Hour)
	require.Len(t, s.forge.In(outbox.PullOpen), 1)
	require.Equal(t, 1, s.attempts, "only the one that the donor's proof cut short")

	s.step(node.GoalsMerged{Tasks: []crdt.Task{"g"}})
	s.pass(time.Minute)
	require.Len(t, s.forge.In(outbox.PullClosed), 1)
	require.Len(t, s.forge.Pulls, 1)
}
