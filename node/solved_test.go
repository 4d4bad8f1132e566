package node_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAProofWithoutAJobCountsOnceAndOnlyForItsStatement(t *testing.T) {
	r, g := newRig(t), hole("a")
	r.read([]node.Goal{g})
	found := node.Attempted{Outcome: node.Found, Result: node.Result{Kind: node.ResultProof}, SourceHash: crdt.Hash{1}, CertificateHash: crdt.Hash{2}}
	r.step(node.Solved{Subject: crdt.Subject{Task: g.Task, Binding: crdt.Hash{9}}, Context: g.Context, Attempted: found})
	require.False(t, r.state(g).Solved())

	solved := node.Solved{Subject: g.Subject, Context: g.Context, Attempted: found}
	r.step(solved)
	r.step(solved)
	require.Equal(t, node.Proved, r.state(g))
	story, _ := r.Story(g.Task)
	require.Len(t, story.Proofs, 1)
}

func TestHintsWithoutAJobAreKeptOnlyForTheTextThatTheNodeHas(t *testing.T) {
	r, g := newRig(t), hole("a")
	r.read([]node.Goal{g})
	edited := g
	edited.Context = crdt.Hash{9}
	r.step(node.Learned{Goal: edited, Hints: []crdt.Hint{crdt.Hint("private")}}, node.Learned{Goal: g, Hints: []crdt.Hint{crdt.Hint("public")}})
	require.Equal(t, []crdt.Hint{crdt.Hint("public")}, r.Hints(g.Task))
}
