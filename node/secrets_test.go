package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// sharedAbout counts the records on the rig's disk that a peer could get, and that name a goal.
func (r *rig) sharedAbout(g node.Goal) (count int) {
	for _, record := range r.records {
		if slices.Contains(record.Tasks(), g.Task) {
			count++
		}
	}
	return count
}

func (r *rig) prove(g node.Goal) {
	r.t.Helper()
	r.read([]node.Goal{g})
	r.wait(time.Second)
	r.finish(node.Found)
	require.Equal(r.t, node.Proved, r.state(g))
}

func TestAPrivateMeshHearsOfNoIgnoredGoal(t *testing.T) {
	r, g := newRig(t), hole("g")
	g.Ignored = true
	r.prove(g)
	for _, pool := range [][]node.Goal{{g}, nil} { // and once it is applied, or its file deleted
		r.restart()
		r.step(node.Tick{})
		r.read(pool)
		require.Zero(t, r.sharedAbout(g))
	}
	require.False(t, slices.ContainsFunc(r.published, func(record *crdt.Record) bool { return len(record.Tasks()) > 0 }))

	g.Ignored = false
	r.read([]node.Goal{g})
	require.Equal(t, 1, r.sharedAbout(g))
	g.Ignored = true
	r.read([]node.Goal{g})
	require.Zero(t, r.sharedAbout(g), "its file is ignored since it was proved")
	require.Equal(t, node.Proved, r.state(g))
}

func TestAnEditOfGitignoreReachesARunningNode(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.prove(g)
	for _, ignored := range []bool{true, false} {
		r.step(node.IgnoredFiles{Has: func(string) bool { return ignored }})
		require.Equal(t, ignored, r.sharedAbout(g) == 0)
		require.Equal(t, node.Proved, r.state(g))
	}
}
