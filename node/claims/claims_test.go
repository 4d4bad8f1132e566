package claims_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
)

func TestOfTwoNodesThatClaimAGoalOneGivesWay(t *testing.T) {
	kits, waits := []*parts.Kit{parts.New("ann"), parts.New("bob")}, []goals.Readiness{}
	var tables []*claims.Table
	for i, k := range kits {
		k.Goal("g")
		tables = append(tables, claims.New(k.Env, k.Roster, k.Links, k.Goals, k.Store, k.Jobs, k.Waits, k.Lanes))
		require.True(t, tables[i].Claim(k.Lanes.Tactics()))
		tables[i].Publish(lanes.NewRouter(k.Lanes, k.Store, k.Jobs, k.Waits, k.Offers, nil, false))
	}
	for i, k := range kits {
		k.Store.Add(kits[1-i].Out.Publish[0])
		waits = append(waits, tables[i].Wait(k.Goals.ByTask["g"]).Readiness)
	}
	require.ElementsMatch(t, []goals.Readiness{goals.Ready, goals.PeerClaimed}, waits)
}
