package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func TestAFencedResultIsOnlyLateEvidence(t *testing.T) {
	g := hole("g")
	restated := g
	restated.Binding[0]++
	for name, fence := range map[string]node.Event{
		"merged":   node.GoalsMerged{Tasks: []crdt.Task{g.Task}},
		"restated": node.FileRead{Path: g.File, Goals: []node.Goal{restated}},
		"filled":   node.FileRead{Path: g.File},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.read([]node.Goal{g})
			first := r.jobs[0]
			require.Equal(t, []node.JobID{first.ID}, r.step(fence).Cancel)
			r.finish(node.Found)

			// Even if the goal comes back as it was, that result does not lead.
			r.read([]node.Goal{g})
			story, _ := r.Story(g.Task)
			require.Len(t, story.Proofs, 1)
			require.True(t, story.Proofs[0].Late)
			require.Equal(t, "self", story.Proofs[0].Agent)
			require.Empty(t, r.Proofs())
			require.Zero(t, r.told(node.NoticeProved))
			require.Greater(t, r.jobs[0].Epoch, first.Epoch)
		})
	}
}

func TestARestartRepeatsNothing(t *testing.T) {
	r, goals := newRig(t), []node.Goal{hole("a"), hole("b"), hole("c")}
	r.read(goals)
	r.finish(node.Found)
	r.finish(node.NotFound)
	before := r.lastClaim().Epoch

	r.restart()
	r.now = r.now.Add(-time.Minute) // and the clock has gone back
	r.read(goals)
	require.Equal(t, node.Proved, r.state(goals[0]))
	require.Len(t, r.jobs, 1)
	require.Equal(t, []crdt.Task{"c"}, r.attempting())
	require.Greater(t, r.lastClaim().Epoch, before)
}

func TestAnOpenMeshHearsOnlyOfGoalsThatAreUpstream(t *testing.T) {
	r := newRig(t, func(c *node.Config) { c.Mesh = node.OpenMesh })
	goals := []node.Goal{hole("a"), hole("b")}
	goals[0].Unpushed, goals[1].Unpushed = true, true
	r.read(goals)
	r.finish(node.Found)
	r.finish(node.NotFound)
	r.restartWith(goals)
	require.Equal(t, node.Proved, r.state(goals[0]))
	require.Empty(t, r.Records())
	for _, record := range r.published {
		require.Empty(t, record.Tasks())
	}

	goals[0].Unpushed = false
	r.read(goals)
	require.Len(t, r.Records(), 1)
	require.Equal(t, []crdt.Task{"a"}, r.Records()[0].Tasks())
}

func TestAProofThatUsedUnpushedWorkStaysWithheld(t *testing.T) {
	r, g := newRig(t, func(c *node.Config) { c.Mesh = node.OpenMesh }), hole("g")
	edited := g
	edited.Unpushed, edited.Context[0] = true, 1
	r.read([]node.Goal{edited})
	r.finish(node.Found)
	r.read([]node.Goal{g}) // git stash
	r.decide(node.Judge, verify.Reject)
	require.Len(t, r.Records(), 1)
	require.Equal(t, crdt.KindClaim, r.Records()[0].Kind)
}

func TestANewImportRetriesAFailure(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g})
	g.Header[0]++
	r.read([]node.Goal{g})
	r.finish(node.NotFound) // it began before the edit
	require.Len(t, r.attempting(), 1)
	r.finish(node.NotFound)
	require.Empty(t, r.attempting())
	g.Header[0]++
	r.read([]node.Goal{g})
	require.Len(t, r.attempting(), 1)
}

func TestUntilIdleWaitsOutClaimsButNotFailures(t *testing.T) {
	r, goals := newRig(t, func(c *node.Config) { c.UntilIdle = true }), []node.Goal{hole("a"), hole("b")}
	r.read(goals, heard(r.claimBy("peer", goals[0]), r.failureBy("peer", goals[1])))
	r.wait(patientLane.ClaimLife - time.Second)
	require.False(t, r.last.Done)
	require.Empty(t, r.jobs)

	r.wait(time.Second)
	require.Equal(t, []crdt.Task{"a"}, r.attempting())
	r.finish(node.Found)
	require.True(t, r.last.Done)
}

func TestALongPauseHandsClaimsBack(t *testing.T) {
	r := newRig(t)
	r.read([]node.Goal{hole("g")})
	r.step(node.Limited{Reasons: []string{"hot"}})
	r.wait(30 * time.Second)
	require.Equal(t, []crdt.Task{"g"}, r.lastClaim().Tasks)
	require.Empty(t, r.cancelled)

	r.wait(time.Minute)
	require.Empty(t, r.lastClaim().Tasks)
	r.finish(node.Outage)
	r.step(node.Limited{Workers: 1})
	require.Equal(t, []crdt.Task{"g"}, r.attempting())
	require.Zero(t, r.told(node.NoticeFailed))
}

func TestSleepCountsNoFailureAndCostsNoProof(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g})
	for range 5 {
		r.skip(3 * time.Hour)
		require.Equal(t, []crdt.Task{"g"}, r.attempting())
		require.Equal(t, crdt.Epoch(r.now), r.lastClaim().Epoch, "it claims the goal again")
	}
	// A peer took the goal meanwhile, but the attempt ends before it can be stopped.
	r.now = r.now.Add(3 * time.Hour)
	r.step(heard(r.claimBy("peer", g)))
	require.Empty(t, r.attempting())
	r.finish(node.Found)
	require.Equal(t, node.Proved, r.state(g))
	require.Zero(t, r.told(node.NoticeFailed))
}

func TestOutagesNeverCountAgainstAGoal(t *testing.T) {
	r := newRig(t)
	r.read([]node.Goal{hole("g")})
	for range 10 {
		r.finish(node.Outage)
		require.Empty(t, r.attempting(), "it rests first")
		r.wait(time.Hour)
	}
	require.Equal(t, []crdt.Task{"g"}, r.attempting())
	require.Zero(t, r.told(node.NoticeFailed))
	require.Equal(t, 1, r.told(node.NoticeWarning))
}

func TestAChangedImportHasTheProofJudgedAgain(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g})
	r.finish(node.Found)
	g.Context[0]++
	r.read([]node.Goal{g})
	require.Empty(t, r.Proofs())
	r.decide(node.Judge, verify.Reject)
	require.Equal(t, []crdt.Task{"g"}, r.attempting())
}

func TestAClockSetBackStallsNothing(t *testing.T) {
	r := newRig(t)
	r.read([]node.Goal{hole("g")}, node.PeerUp{Peer: signerNamed("peer").Key()})
	r.wait(time.Minute)
	r.now, r.published = r.now.Add(-5*time.Hour), nil
	require.NotEmpty(t, r.step(node.Tick{}).Send, "it reconciles")
	require.Equal(t, []crdt.Task{"g"}, r.lastClaim().Tasks)
	require.Less(t, r.last.Wake.Sub(r.now), time.Minute)
}

func TestAClockSetBackPutsOffNoCheck(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g}, heard(r.proofBy("peer", g)))
	r.step(node.Fetched{Job: r.take(node.Fetch).ID})
	r.skip(-5 * time.Hour)
	r.fetch()
	r.decide(node.Judge, verify.Accept)
	require.Equal(t, node.Certified, r.state(g))
}
