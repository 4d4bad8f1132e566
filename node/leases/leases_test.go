package leases_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/leases"
)

func TestWorkStartsOnlyOnceAGrantIsAcknowledged(t *testing.T) {
	k := parts.New("self")
	claimed := claims.New(k.Env, k.Roster, k.Links, k.Goals, k.Store, k.Jobs, k.Waits, k.Lanes)
	g, c := k.Goal("g"), leases.NewClient(k.Env, k.Goals, k.Anchors, k.Store, k.Jobs, k.Waits, k.Offers, claimed)
	g.Strict = true
	claimed.Claim(k.Lanes.Tactics())
	for i, op := range []anchor.Op{anchor.Acquire, anchor.Renew} {
		require.False(t, c.Acquire(g, &k.Lanes.Tactics().Config))
		require.Equal(t, op, k.Out.Leases.Calls[i].Op)
		c.Answer(k.Out.Leases.Calls[i].ID, &anchor.Answer{Lease: &anchor.Status{Epoch: 7, Remaining: time.Minute}})
	}
	require.True(t, c.Acquire(g, &k.Lanes.Tactics().Config))
	require.EqualValues(t, 7, c.NextEpoch(g))
}
