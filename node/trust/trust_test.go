package trust_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
)

func TestOnlyTheChartersOfAnAnchorAndItsSuccessorCount(t *testing.T) {
	k, successor := parts.New("self"), parts.Signer("successor")
	k.Store.Add(successor.Sign(k.Now, k.Now.Add(time.Hour), crdt.Charter{Term: 2, Strict: []string{"g"}}))
	require.False(t, k.Anchors.Resolve(k.Store.Shared))

	k.Store.Add(parts.Signer("anchor").Sign(k.Now, 0, crdt.Succession{Successor: successor.Key()}))
	require.True(t, k.Anchors.Resolve(k.Store.Shared))
	require.Equal(t, []crdt.Key{successor.Key()}, k.Anchors.Current)
	require.True(t, k.Anchors.Strict[0].Match("g"))
}
