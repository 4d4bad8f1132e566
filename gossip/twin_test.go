package gossip

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHostTellsItsTwinFromItselfAndFromOthers(t *testing.T) {
	key := newKey()
	membership := Found(key).Membership()
	host, twin, other := start(t, configFor(key, membership)), start(t, configFor(key, membership)), start(t, configFor(newKey(), membership))
	address := twin.Addresses()[0]
	require.True(t, host.HasTwinAt(t.Context(), address))
	require.False(t, twin.HasTwinAt(t.Context(), address))
	require.False(t, host.HasTwinAt(t.Context(), other.Addresses()[0]))
	require.Empty(t, twin.Members(), "the probe joins nothing")
}
