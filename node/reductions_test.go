package node_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func reductionTo(lemma node.Goal) node.Result {
	return node.Result{Kind: node.ResultReduction, Uses: []crdt.Subject{lemma.Subject}}
}

// reduced returns a node whose own attempt has reduced g to the lemma.
func reduced(t *testing.T) (o *oracle, lemma, g node.Goal) {
	o, lemma, g = newOracle(t, roomy), hole("lemma"), hole("g")
	o.read([]node.Goal{lemma, g})
	require.True(t, o.MayAssume(g.Task, lemma.Subject))
	o.end(g, node.NotFound, reductionTo(lemma))
	require.Equal(t, node.Reduced, o.state(g))
	return o, lemma, g
}

func TestAReducedGoalIsProvedWhenItsLemmaIs(t *testing.T) {
	o, lemma, g := reduced(t)
	require.Equal(t, tasksOf(lemma), o.story(g).RestsOn)
	require.Equal(t, []int{1, 0, 0}, []int{o.told(node.NoticeReduced), o.told(node.NoticeProved), o.told(node.NoticeFailed)})
	require.Zero(t, o.Status().Proved()+o.Status().Failed)
	require.Empty(t, o.Proofs())
	require.Empty(t, o.Choices()[0].Proofs)
	require.False(t, o.MayUse("other", g.Subject))
	require.False(t, o.MayAssume(lemma.Task, g.Subject), "that would be a cycle")

	o.restart()
	o.read([]node.Goal{lemma, g})
	require.Equal(t, node.Reduced, o.state(g))
	require.Equal(t, tasksOf(lemma), o.attempting())

	o.hear(o.proof("ann", lemma))
	require.Equal(t, node.Proved, o.state(g))
	require.Equal(t, 1, o.told(node.NoticeProved))
	require.True(t, o.Proofs()[0].Verdict.First && o.Proofs()[1].Verdict.First, "it has earned its credit now")
}

func TestAReducedGoalIsOpenAgainWhenItsLemmaFalls(t *testing.T) {
	for name, fall := range map[string]func(o *oracle, lemma, g node.Goal){
		"refuted": func(o *oracle, lemma, _ node.Goal) { o.hear(o.refutation("ann", lemma)) },
		"restated": func(o *oracle, lemma, g node.Goal) {
			lemma.Binding = crdt.Sum([]byte("restated"))
			o.read([]node.Goal{lemma, g})
		},
		"deleted": func(o *oracle, _, g node.Goal) {
			clear(o.sound)
			o.read([]node.Goal{g})
			require.Equal(t, node.Open, o.state(g), "the old verdict must not make it proved")
		},
	} {
		t.Run(name, func(t *testing.T) {
			o, lemma, g := reduced(t)
			fall(o, lemma, g)
			o.settle()
			require.Equal(t, node.Claimed, o.state(g))
			require.Contains(t, o.attempting(), g.Task)
			require.False(t, o.MayAssume(g.Task, lemma.Subject))
			require.Zero(t, o.told(node.NoticeProved)+o.told(node.NoticeRejected))
			require.Equal(t, 1, o.told(node.NoticeVoided))
		})
	}
}

func TestAReductionIsCheckedAgainWhenUpstreamProvesItsLemma(t *testing.T) {
	o, lemma, g := reduced(t)
	o.step(node.GoalsMerged{Tasks: tasksOf(lemma)})
	require.False(t, o.state(g).Solved())
	o.settle()
	require.Equal(t, node.Proved, o.state(g))
	require.Equal(t, []crdt.Subject{{Task: lemma.Task}}, o.answered[len(o.answered)-1].Uses)
}

func TestAPeersReductionIsJudgedAndKeepsNobodyOffTheGoal(t *testing.T) {
	o, lemma, twin, g := newOracle(t, roomy), hole("lemma"), hole("twin"), hole("g")
	o.read([]node.Goal{lemma, twin, g})
	o.hear(o.lie(o.proof("liar", g, lemma)), o.offer("bob", g, node.Result{Uses: []crdt.Subject{twin.Subject}, Restatements: tasksOf(twin)}))
	require.Equal(t, node.Claimed, o.state(g))

	o.hear(o.proof("ann", g, lemma))
	require.Equal(t, node.Reduced, o.state(g))
	require.Contains(t, o.attempting(), g.Task)
	require.Equal(t, []int{1, 0}, []int{o.told(node.NoticeReduced), o.told(node.NoticeAccepted)})

	o.hear(o.proof("cat", g))
	require.Equal(t, "cat", o.story(g).By)
	require.True(t, o.Proofs()[0].Verdict.First, "a reduction takes no credit from the first proof")
}
