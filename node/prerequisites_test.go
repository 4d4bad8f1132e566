package node_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAProofCountsOnlyWhileItsLemmasDo(t *testing.T) {
	o := newOracle(t, roomy)
	a, b, c, apart := hole("a"), hole("b"), hole("c"), hole("apart")
	states := func() []node.State { return []node.State{o.state(a), o.state(b), o.state(c), o.state(apart)} }
	o.read([]node.Goal{a, b, c, apart})
	o.hear(o.proof("ann", c, b), o.proof("ann", b, a), o.proof("ann", apart))
	require.Equal(t, []node.State{node.Claimed, node.Reduced, node.Reduced, node.Proved}, states())
	require.False(t, o.MayUse("b", a.Subject))

	o.hear(o.proof("bob", a))
	require.Equal(t, []node.State{node.Proved, node.Proved, node.Proved, node.Proved}, states())
	require.True(t, o.MayUse("b", a.Subject))
	require.False(t, o.MayUse("a", c.Subject), "that would be a cycle")
	for _, job := range o.answered {
		if job.Goal == c.Subject && job.Kind == node.Judge {
			require.Equal(t, []crdt.Subject{b.Subject}, job.Uses)
		}
	}

	checks := len(o.answered)
	a.Binding = crdt.Sum([]byte("restated"))
	o.read([]node.Goal{a, b, c, apart})
	require.ElementsMatch(t, tasksOf(a, b, c), o.attempting())
	require.Equal(t, node.Proved, o.state(apart))
	require.Len(t, o.answered, checks)
	require.Contains(t, o.Choices(), node.Choice{Task: "b", Lost: "the statement of its lemma a has changed"})
}

func TestProofsThatUseEachOtherProveNothing(t *testing.T) {
	o, a, b := newOracle(t, roomy), hole("a"), hole("b")
	circular := []*crdt.Record{o.proof("liar", a, b), o.proof("liar", b, a), o.proof("liar", a, a)}
	o.read([]node.Goal{a, b}, heard(circular...))
	o.settle()
	require.ElementsMatch(t, tasksOf(a, b), o.attempting())

	// Nor can the cycle take over from a proof that once held it up.
	o.hear(o.proof("ann", a))
	require.Equal(t, []string{"ann", "liar"}, []string{o.story(a).By, o.story(b).By})
}

func TestALemmaThatIsNoHoleIsNotTakenAsGiven(t *testing.T) {
	o, g := newOracle(t, roomy), hole("g")
	o.step(node.FileRead{Path: g.File, Goals: []node.Goal{g}}, heard(o.proof("ann", g, hole("elsewhere"))))
	o.settle()
	require.Empty(t, o.answered, "the lemma's file may be yet to come")
	o.step(node.ProjectRead{})
	o.settle()
	require.Equal(t, node.Proved, o.state(g))
	require.Equal(t, []crdt.Subject{{Task: "elsewhere"}}, o.answered[len(o.answered)-1].Uses)
}

func TestAProofWithLemmasIsNotCheckedInTheMiddleOfAReading(t *testing.T) {
	o, lemma, g := newOracle(t, roomy), hole("lemma"), hole("g")
	o.read([]node.Goal{lemma, g})
	o.hear(o.proof("ann", lemma), o.proof("ann", g, lemma))
	for edit := range 2 {
		checks := len(o.answered)
		g.Context = crdt.Sum(fmt.Append(nil, edit))
		o.step(node.ProjectRead{Stale: true}, node.FileRead{Path: g.File, Goals: []node.Goal{lemma, g}})
		o.settle()
		require.Len(t, o.answered, checks)
		o.step(node.ProjectRead{})
		o.settle()
		require.Equal(t, node.Proved, o.state(g))
	}
}

func TestACopyPaddedWithLemmasDoesNotLead(t *testing.T) {
	o, a, b, g := newOracle(t, roomy), hole("a"), hole("b"), hole("g")
	o.read([]node.Goal{a, b, g})
	o.hear(o.proof("ann", a), o.proof("ann", b), o.proof("liar", g, a, b), o.proof("bob", g, a))
	require.Equal(t, "bob", o.story(g).By)
	o.hear(o.proof("cat", g))
	require.Equal(t, "cat", o.story(g).By)
}

func TestAFailureLapsesWhenTheLemmaThatItWantedIsProved(t *testing.T) {
	o, lemma, g := newOracle(t, roomy), hole("lemma"), hole("g")
	o.read([]node.Goal{lemma, g})
	wish := node.Result{Wants: tasksOf(lemma, hole("unknown"))}
	o.end(g, node.NotFound, wish)
	require.Equal(t, tasksOf(lemma), o.attempting())
	require.Equal(t, tasksOf(lemma), o.story(g).Needs)

	o.hear(o.proof("ann", lemma))
	o.end(g, node.NotFound, wish)
	require.Empty(t, o.attempting(), "it has had the lemma now")
}

func TestABlockedGoalSaysWhatBecameOfItsBlocker(t *testing.T) {
	o := newOracle(t, roomy)
	blocker, wrong := hole("blocker"), hole("wrong")
	behind := func(name string, blocker crdt.Task) node.Goal {
		g := hole(name)
		g.Blocker = blocker
		return g
	}
	waiting, doomed, lost := behind("waiting", "blocker"), behind("doomed", "wrong"), behind("lost", "nowhere")
	o.read([]node.Goal{blocker, wrong, waiting, doomed, lost, behind("x", "y"), behind("y", "x")})
	require.ElementsMatch(t, tasksOf(blocker, wrong), o.attempting())

	o.hear(o.proof("ann", blocker), o.refutation("ann", wrong))
	require.Empty(t, o.attempting())
	for task, reason := range map[string]string{
		"waiting": "it depends on blocker, whose proof must be applied first",
		"doomed":  "it depends on wrong, which is false",
		"lost":    "it depends on nowhere, but there is no such goal",
		"y":       "it depends on x, but the goals need each other",
	} {
		require.Equal(t, reason, o.story(hole(task)).Reason)
	}
}

// chained reads five goals, of which d needs c, which needs b.
func chained(t *testing.T, rank func(line int) int) *oracle {
	o := newOracle(t, func(c *node.Config) { c.Workers = 0 })
	file := node.FileRead{Path: "A.lean", Needs: map[crdt.Task][]crdt.Task{"d": {"c"}, "c": {"b"}}}
	for line, name := range []string{"a", "d", "c", "e", "b"} {
		g := hole(name)
		g.Line, g.Rank = line, rank(line)
		file.Goals = append(file.Goals, g)
	}
	o.step(file, node.ProjectRead{})
	return o
}

func TestTheCriticalPathOrdersOnlyGoalsThatThePoolRanksAlike(t *testing.T) {
	lake := chained(t, func(int) int { return 0 })
	require.Equal(t, []crdt.Task{"b", "c", "a", "d", "e"}, lake.listed())
	lake.step(node.GoalsMerged{Tasks: []crdt.Task{"d"}})
	require.Equal(t, []crdt.Task{"b", "a", "c", "e", "d"}, lake.listed())

	unsorry := chained(t, func(line int) int { return line })
	for range 3 {
		require.Equal(t, []crdt.Task{"a", "d", "c", "e", "b"}, unsorry.listed())
		unsorry.wait(time.Hour)
	}
}

func TestEndlessCriticalGoalsStarveNoOther(t *testing.T) {
	o, plain := newOracle(t), hole("plain")
	critical := func(i int) node.Event {
		lemma, user := hole(fmt.Sprint("lemma", i)), hole(fmt.Sprint("user", i))
		lemma.File, user.File, user.Blocker = fmt.Sprint("C", i), fmt.Sprint("C", i), lemma.Task
		return node.FileRead{Path: lemma.File, Goals: []node.Goal{lemma, user}}
	}
	o.read([]node.Goal{plain}, critical(0))
	attempts := 0
	for ; o.attempting()[0] != plain.Task; attempts++ {
		require.Less(t, attempts, 10)
		o.step(critical(attempts + 1))
		o.wait(time.Minute)
		o.finish(node.Found)
	}
	require.Greater(t, attempts, 2, "critical goals go first for a while")
}
