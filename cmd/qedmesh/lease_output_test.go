package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func TestATimeThatTheAnchorCutIsNamed(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	after := func(hours time.Duration) anchor.Instant { return anchor.Instant(crdt.At(start.Add(hours * time.Hour))) }
	cuts := func(ttl, deadline time.Duration) []string {
		lease := anchor.Status{Acquired: after(0), Expires: after(72), Deadline: after(336)}
		return describeCuts(anchor.Request{TTL: ttl * time.Hour, Deadline: deadline * time.Hour}, lease, start.Add(time.Second))
	}
	require.Empty(t, cuts(0, 0))
	require.Empty(t, cuts(72, 336))
	require.Equal(t, []string{"--ttl 100h was cut to 72h by the lease's limits.", "--deadline 400h was cut to 336h by the lease's limits."}, cuts(100, 400))
}

func TestABystandersJoinAndDepartureAreNotPrinted(t *testing.T) {
	t.Parallel()
	for _, event := range []node.NoticeKind{node.NoticeJoined, node.NoticeLeft} {
		require.True(t, omitted(node.Notice{Event: event, Bystander: true}))
		require.False(t, omitted(node.Notice{Event: event}))
	}
}

func TestGoalsMarksThoseThatAreStrict(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": leasedGoals, "qedmesh.toml": "[leases]\nstrict = [\"*:hard\"]\n"})
	listed := u.run("goals").must().stdout
	require.Regexp(t, `Work.A:hard +Work/A.lean:2:45  \(strict\) `, listed)
	require.Equal(t, 1, strings.Count(listed, "(strict)"))
}
