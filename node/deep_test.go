package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func deepening(c *node.Config) {
	c.Lane = node.TacticLane(10 * time.Second)
	c.Lane.Passes, c.Lane.Patience = nil, time.Hour
}

// failedAt returns a node that has failed at a goal, and has started a deep attempt at it.
func failedAt(t *testing.T, g node.Goal, adjust ...func(*node.Config)) *rig {
	r := newRig(t, append(adjust, deepening)...)
	r.read([]node.Goal{g})
	r.finish(node.NotFound)
	require.Empty(t, r.jobs)
	require.Contains(t, r.Status().Reasons[0], "longer searches of the failed goals start soon")
	r.wait(time.Minute)
	return r
}

func TestAnIdleNodeGoesOnAtAFailedGoalEvenAfterARestart(t *testing.T) {
	g := hole("g")
	r := failedAt(t, g)
	require.Contains(t, r.Status().Reasons[0], "spare workers search the failed goals again")
	require.Empty(t, r.lastClaim().Tasks)
	r.finish(node.NotFound)

	r.restartWith([]node.Goal{g})
	r.wait(time.Minute)
	require.EqualValues(t, 2, r.jobs[0].Seed)
	r.finish(node.Found)
	require.Equal(t, node.Proved, r.state(g))
	require.Equal(t, []string{"attempt", "failed", "attempt", "proved"}, r.heardOf(g))
}

func TestADeepAttemptHoldsUpNeitherANewGoalNorACheck(t *testing.T) {
	g := hole("g")
	r := failedAt(t, g)
	deep := []node.JobID{r.take(node.Attempt).ID}
	r.read([]node.Goal{g, hole("new")})
	require.Equal(t, []crdt.Task{"new"}, r.attempting())
	require.Equal(t, deep, r.last.Suspend)
	require.Equal(t, []crdt.Task{"new"}, r.Status().Working)
	require.Contains(t, r.Status().Reasons[0], "rest while other work has the workers")
	r.finish(node.Found)
	require.Equal(t, deep, r.last.Resume)

	r.step(heard(r.proofBy("peer", g)))
	r.fetch()
	require.Equal(t, deep, r.last.Suspend)
	r.decide(node.Judge, verify.Accept)
	require.Equal(t, deep, r.cancelled)
}

func TestLemmasServeAFilesOtherGoalsButThoseOfASecretGoalNeverLeave(t *testing.T) {
	r := newRig(t, deepening, func(c *node.Config) { c.Mesh = node.OpenMesh })
	goals := numbered(4, 4)
	goals[1].Unpushed, goals[3].Unpushed = true, true
	r.readFiles(goals)
	var given [][]crdt.Hint
	for _, learned := range []string{"public", "secret", "later"} {
		job := r.take(node.Attempt)
		given = append(given, job.Hints)
		r.step(node.Attempted{Job: job.ID, Outcome: node.NotFound, Result: node.Result{Learned: []crdt.Hint{crdt.Hint(learned)}}})
	}
	require.Equal(t, [][]crdt.Hint{nil, {crdt.Hint("public")}, {crdt.Hint("public")}}, given)
	require.Len(t, r.jobs[0].Hints, 3)
	r.finish(node.NotFound)
	r.wait(time.Minute)
	for range goals {
		r.finish(node.NotFound)
	}

	for _, record := range append(r.Records(), r.published...) {
		require.NotContains(t, record.Tasks(), goals[1].Task)
		require.NotContains(t, string(record.Bytes()), "secret")
	}
	peer := newRig(t, deepening, func(c *node.Config) { c.Signer, c.Retry = signerNamed("peer"), true })
	peer.now = r.now.Add(time.Second)
	peer.readFiles(goals, heard(r.published...))
	require.Equal(t, []crdt.Hint{crdt.Hint("public"), crdt.Hint("later")}, peer.take(node.Attempt).Hints)
}

func TestAPartialProofSplitsAGoalUntilSomebodyHasABetterSketch(t *testing.T) {
	g := hole("g")
	r := failedAt(t, g)
	job, part := r.take(node.Attempt), crdt.Part{Subject: hole("g-s1").Subject}
	require.True(t, job.MaySplit)
	r.step(node.Attempted{Job: job.ID, Outcome: node.NotFound, SourceHash: crdt.Sum(nil), Result: node.Result{Kind: node.ResultSketch, Parts: []crdt.Part{part}}})
	require.Equal(t, []crdt.Task{"g-s1"}, r.attempting())
	require.Equal(t, node.Open, r.state(g))
	var kinds []crdt.Kind
	for _, record := range r.Records() {
		kinds = append(kinds, record.Kind)
	}
	require.Contains(t, kinds, crdt.KindTentativeSketch)
	require.NotContains(t, kinds, crdt.KindDecomposition, "the first release would take that for a firm sketch")
	r.finish(node.NotFound)

	better := crdt.Sum([]byte("better"))
	r.skip(time.Second)
	r.step(heard(signerNamed("peer").Sign(r.now, 0, crdt.Decomposition{Offer: crdt.Candidate{Subject: g.Subject, Source: better, Certificate: better, Lane: "agent/ada"}})))
	r.fetch()
	part.Subject.Binding = better
	r.step(node.Checked{Job: r.take(node.Place).ID, Verdict: verify.Verdict{Outcome: verify.Accept}, Parts: []crdt.Part{part}})
	require.Equal(t, better, r.story(g).Sketch)
	require.Equal(t, part.Subject, r.take(node.Attempt).Goal)
}

func TestAPeersTentativeSketchIsCheckedButHoldsNobodyUp(t *testing.T) {
	g, r := hole("g"), newRig(t, deepening)
	source := crdt.Sum([]byte("partial"))
	sketch := crdt.TentativeSketch{Offer: crdt.Candidate{Subject: g.Subject, Source: source, Certificate: source, Lane: node.Tactics}}
	r.read([]node.Goal{g}, heard(signerNamed("peer").Sign(r.now, 0, sketch)))
	require.Equal(t, []crdt.Task{"g"}, r.attempting())
	r.fetch()
	r.finish(node.NotFound)
	r.step(node.Checked{Job: r.take(node.Place).ID, Verdict: verify.Verdict{Outcome: verify.Accept}, Parts: []crdt.Part{{Subject: hole("g-s1").Subject}}})
	require.Equal(t, source, r.story(g).Sketch)
	require.Equal(t, node.Open, r.state(g))
	require.Contains(t, r.heardOf(g), "split")
}

func TestANodeWithoutPatienceMakesNoDeepAttempt(t *testing.T) {
	r := newRig(t, deepening, func(c *node.Config) { c.Lane.Patience = 0 })
	r.read([]node.Goal{hole("g")})
	r.finish(node.NotFound)
	r.wait(time.Minute)
	require.Empty(t, r.jobs)
	require.NotContains(t, r.Status().Reasons[0], "longer searches")
}

func TestANodeOutOfPatienceSaysHowToTryAgain(t *testing.T) {
	g, r := hole("g"), newRig(t, deepening, func(c *node.Config) { c.Lane.Patience = time.Second })
	r.read([]node.Goal{g})
	r.finish(node.NotFound)
	r.wait(time.Minute)
	r.finish(node.NotFound)
	require.Contains(t, r.Status().Reasons[0], "have stopped, since the last 1s of them settled nothing; --goal or a larger --budget tries again")
	var details []string
	for _, event := range r.story(g).Events {
		details = append(details, event.Detail)
	}
	require.Contains(t, details, "longer search number 1")
}

func TestADeepAttemptRestsWhileARequestHasItsWorker(t *testing.T) {
	r := failedAt(t, hole("g"))
	deep := []node.JobID{r.jobs[0].ID}
	r.step(node.WorkerBorrowed{}, node.WorkerBorrowed{})
	require.Equal(t, deep, r.last.Suspend)
	r.step(node.WorkerReturned{})
	require.Empty(t, r.last.Resume)
	r.step(node.WorkerReturned{})
	require.Equal(t, deep, r.last.Resume)

	r.step(node.WorkerBorrowed{})
	r.finish(node.NotFound)
	r.wait(time.Minute)
	require.Empty(t, r.jobs)
	r.step(node.WorkerReturned{})
	require.Len(t, r.jobs, 1)
}
