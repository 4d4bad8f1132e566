package node_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestARepairedStoreIsFilledAgain(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.prove(g)
	records, verdicts := maps.Clone(r.records), maps.Clone(r.verdicts)
	clear(r.records)
	clear(r.verdicts)
	r.step(node.StoreRepaired{})
	require.Equal(t, records, r.records)
	require.Equal(t, verdicts, r.verdicts)
	require.Equal(t, node.Proved, r.state(g))

	r.step(node.StoreRepaired{Missing: []crdt.Hash{r.Blobs()[0]}})
	require.NotEqual(t, node.Proved, r.state(g))
	r.acceptOffer()
	require.Equal(t, node.Proved, r.state(g))
}
