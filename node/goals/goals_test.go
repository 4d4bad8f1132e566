package goals_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/graph"
)

func TestTheOrderAndTheTallyFollowEveryChange(t *testing.T) {
	k := parts.New("self")
	a, b, c := k.Goal("a"), k.Goal("b"), k.Goal("c")
	require.Equal(t, []*goals.Goal{a, b, c}, k.Goals.Ordered())
	k.Goals.Link(a, []graph.Edge{{To: "c"}})
	require.Equal(t, []*goals.Goal{c, a, b}, k.Goals.Ordered(), "what another goal needs goes first")

	b.Readiness, c.Gone = goals.PeerClaimed, true
	k.Goals.Tally.Recount(b)
	k.Goals.Remove(c)
	require.Equal(t, map[goals.State]int{goals.Open: 1, goals.Claimed: 1}, k.Goals.Tally.Wholes.State)
	require.Equal(t, []int{1, 1, 1}, []int{k.Lanes.Tactics().Backlog(), k.Goals.Tally.Count(goals.Ready), len(k.Goals.Tally.Taken)})
}

func TestAGoalIsReviewedWhenStaleAndWhenItsTimeComes(t *testing.T) {
	k, reviews := parts.New("self"), 0
	k.Goals.ReviewAt(k.Goal("g"), k.Now+2)
	for _, want := range []int{1, 1, 2, 2} {
		k.Goals.ReviewDue(func(*goals.Goal) { reviews++ })
		require.Equal(t, want, reviews)
		k.Now++
	}
}

func TestAProblemStartsWithAPlaceThatAnEditorCanFollow(t *testing.T) {
	require.Equal(t, "A.lean:3:37: Unknown identifier", goals.Problem{File: "A.lean", Reason: "3:37: Unknown identifier"}.String())
	require.Equal(t, "A.lean: its imports do not build", goals.Problem{File: "A.lean", Reason: "its imports do not build"}.String())
}
