package daemon

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

func TestHowARunEnded(t *testing.T) {
	resting := func(why route.Fault, waiting int) []node.LaneStatus {
		return []node.LaneStatus{{Resting: "it rests", Fault: why, Waiting: waiting}}
	}
	for name, test := range map[string]struct {
		summary Summary
		status  fault.Status
	}{
		"goals are left unproved":  {Summary{Goals: 2}, fault.Done},
		"a quota is spent":         {Summary{Lanes: resting(route.Quota, 1)}, fault.Done},
		"an unneeded lane is down": {Summary{Lanes: resting(route.Transport, 0)}, fault.Done},
		"a needed lane is down":    {Summary{Lanes: resting(route.Transport, 1)}, fault.Infrastructure},
		"attempts break down":      {Summary{SetAside: 1}, fault.Infrastructure},
		"no file can be read":      {Summary{unreadable: true, Problems: []node.Problem{{File: "A.lean"}}}, fault.Misuse},
		"no goal matches":          {Summary{unmatched: true}, fault.Misuse},
		"an unread goal may match": {Summary{unmatched: true, Unread: 1}, fault.Infrastructure},
	} {
		require.Equal(t, test.status, fault.StatusOf(test.summary.Err()), name)
	}
	require.Equal(t, []string{"2 goals left for the next run, because it rests"}, Summary{Lanes: resting(route.Quota, 2)}.OverQuota())
}
