package node_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func withPasses(c *node.Config) {
	c.Lane = node.TacticLane(time.Minute)
	c.Lane.Passes = []time.Duration{time.Second, 8 * time.Second}
}

// missAll answers attempts with no proof, and lists them.
func (r *rig) missAll(most int, reach func(crdt.Task) time.Duration) (attempts []string) {
	for len(r.jobs) > 0 && len(attempts) < most {
		job := r.answerLane(node.Tactics, node.Attempted{Outcome: node.NotFound, Result: node.Result{Reach: reach(r.jobs[0].Goal.Task)}})
		attempts = append(attempts, fmt.Sprint(job.Goal.Task, " ", job.Budget))
	}
	return attempts
}

func warm(crdt.Task) time.Duration { return 0 }

func TestEveryGoalHasEachPassBeforeAnyHasTheNext(t *testing.T) {
	r, goals := newRig(t, withPasses, untilIdle), numbered(100, 3)
	r.readFiles(goals)
	var want []string
	for _, budget := range []string{"1s", "8s", "1m0s"} {
		for _, g := range goals {
			want = append(want, fmt.Sprint(g.Task, " ", budget))
		}
	}
	require.Equal(t, want[:200], r.missAll(200, warm))
	require.Zero(t, r.Status().Failed+r.stored(crdt.KindFailure))
	require.Less(t, len(r.published), 30, "a claim and a record or two for each batch")

	require.Equal(t, want[200:], r.missAll(200, warm))
	require.Equal(t, []string{"attempt", "failed"}, r.heardOf(goals[7]))
	require.True(t, r.last.Done)
}

func TestAPassIsHeardOfOnlyWhenItProves(t *testing.T) {
	r, goals := newRig(t, withPasses), numbered(2, 2)
	r.readFiles(goals)
	r.finish(node.NotFound)
	r.finish(node.Found)
	require.Empty(t, r.heardOf(goals[0]))
	require.Equal(t, []string{"attempt", "proved"}, r.heardOf(goals[1]))
}

func TestASlowFileIsFinishedWhileItIsOpen(t *testing.T) {
	r := newRig(t, withPasses)
	r.readFiles(numbered(8, 2))
	attempts := r.missAll(14, func(task crdt.Task) time.Duration {
		return map[crdt.Task]time.Duration{"g0": time.Minute, "g2": 5 * time.Second}[task]
	})
	require.Equal(t, []string{
		"g0 1s", "g1 1s", "g0 8s", "g1 8s", "g0 1m0s", "g1 1m0s",
		"g2 1s", "g3 1s", "g2 8s", "g3 8s",
		"g4 1s", "g5 1s", "g6 1s", "g7 1s",
	}, attempts)
}

func TestAFileThatOpensQuicklyIsLeftHoweverLittleWorkItHas(t *testing.T) {
	r := newRig(t, withPasses, func(c *node.Config) { c.Lane.Passes = []time.Duration{time.Millisecond, time.Second} })
	r.readFiles(numbered(4, 1))
	attempts := r.missAll(4, func(crdt.Task) time.Duration { return time.Second })
	require.Equal(t, []string{"g0 1ms", "g1 1ms", "g2 1ms", "g3 1ms"}, attempts)
}

func TestLargerBudgetsWaitWhileThePoolIsRead(t *testing.T) {
	r, goals := newRig(t, withPasses), numbered(2, 1)
	r.step(node.FileRead{Path: goals[0].File, Goals: goals[:1]})
	require.Equal(t, []string{"g0 1s"}, r.missAll(9, warm))
	r.wait(50 * time.Second)
	r.step(node.FileRead{Path: goals[1].File, Goals: goals[1:]})
	require.Equal(t, []string{"g1 1s"}, r.missAll(9, warm))

	r.wait(time.Minute)
	require.Len(t, r.missAll(9, warm), 4, "but not for a reading that has stalled")
}

func TestANewGoalDoesNotWaitForAWholeBatch(t *testing.T) {
	r, goals := newRig(t, withPasses), numbered(5, 4)
	r.readFiles(goals[:4])
	r.missAll(8, warm)
	r.readFiles(goals[4:])
	require.Equal(t, []string{"g0 1m0s", "g4 1s", "g4 8s", "g1 1m0s"}, r.missAll(4, warm))
}

func TestNeitherAPeerNorTheNextRunRepeatsAPass(t *testing.T) {
	r, goals := newRig(t, withPasses), numbered(4, 1)
	r.readFiles(goals)
	r.missAll(4, warm)

	peer := newRig(t, withPasses, func(c *node.Config) { c.Signer = signerNamed("peer") })
	passes := []*crdt.Record{}
	for _, record := range r.published {
		if opened, err := crdt.Open(record.Bytes()); record.Kind == crdt.KindPass {
			require.NoError(t, err)
			passes = append(passes, opened)
		}
	}
	peer.readFiles(goals, heard(passes...))
	require.Equal(t, 8*time.Second, peer.take(node.Attempt).Budget)

	goals[3].Binding = crdt.Sum([]byte("restated"))
	r.restart()
	r.readFiles(goals)
	require.Equal(t, []string{"g3 1s", "g0 8s"}, r.missAll(2, warm))
}

func TestAPeersClaimStandsInForALostRecordOfItsPass(t *testing.T) {
	r, g := newRig(t, withPasses), hole("g")
	r.read([]node.Goal{g}, heard(r.claimBy("peer", g)))
	r.wait(time.Second)
	r.step(heard(r.claimBy("peer", g)))
	r.wait(time.Second)
	r.step(heard(r.claimBy("peer", hole("other"))))
	require.Equal(t, 8*time.Second, r.take(node.Attempt).Budget)
}

func TestALargerBudgetSkipsThePassesThatAFailureCovers(t *testing.T) {
	r, g := newRig(t, withPasses), hole("g")
	r.read([]node.Goal{g}, heard(r.laneFailureBy("peer", g, node.Tactics, 10*time.Second, "")))
	require.Equal(t, time.Minute, r.take(node.Attempt).Budget)
}

func TestAnEarlierProofThatFailsIsNotTriedAtTheNextPass(t *testing.T) {
	r, goal := newRig(t, withPasses), hole("a")
	r.read([]node.Goal{goal})
	r.finish(node.Found)
	goal.Binding = crdt.Sum([]byte("restated"))
	r.read([]node.Goal{goal})
	first := r.answerLane(node.Tactics, node.Attempted{Outcome: node.NotFound})
	require.NotZero(t, first.Precedent)
	require.Zero(t, r.take(node.Attempt).Precedent)
}
