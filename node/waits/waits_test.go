package waits_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/goals"
)

func TestStrangersShareOneLimitAndKnownAuthorsHaveMore(t *testing.T) {
	k := parts.New("self")
	g := k.Goal("g")
	wait := func(author string) goals.Wait {
		return k.Waits.For(g, goals.PeersClaim, parts.Signer(author).Key(), math.MaxInt64)
	}
	first := wait("stranger")
	require.Equal(t, k.Lanes.Tactics().ClaimLimit, first.Until.Sub(k.Now))
	k.Waits.Start(g, first)
	k.Now = first.Until
	k.Waits.Stop(g)
	require.Zero(t, wait("another"))
	k.Store.Authors.Trust(parts.Signer("known").Key())
	require.Equal(t, goals.PeerClaimed, wait("known").Readiness)
}
