package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestOwnProofsStayUntilMergedOrForgotten(t *testing.T) {
	r, kept, merged, forgotten := newRig(t), hole("kept"), hole("merged"), hole("forgotten")
	for _, g := range []node.Goal{kept, merged, forgotten} {
		r.prove(g)
	}
	r.read(nil, node.GoalsMerged{Tasks: []crdt.Task{merged.Task}})
	for _, span := range []time.Duration{time.Hour, 365 * 24 * time.Hour} {
		r.skip(span)
	}
	require.Equal(t, []crdt.Task{forgotten.Task, kept.Task}, r.Leftovers())
	require.Len(t, r.droppedBlobs, 2)

	r.step(node.Forget{Tasks: []crdt.Task{forgotten.Task}})
	require.Len(t, r.droppedBlobs, 4)
	r.restartWith([]node.Goal{kept, forgotten})
	r.step(node.Forget{Tasks: []crdt.Task{kept.Task}})
	require.Equal(t, node.Proved, r.state(kept), "a goal of the pool is not forgotten")
	require.NotEqual(t, node.Proved, r.state(forgotten))
}
