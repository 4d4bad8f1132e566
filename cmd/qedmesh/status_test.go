package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func TestStatusTellsOfCapsStrictGoalsUpstreamAndACrash(t *testing.T) {
	t.Parallel()
	upstream := newUser(t, map[string]string{
		"Work/A.lean":  "theorem easy : 1 + 1 = 2 := sorry\ntheorem guarded : 2 + 2 = 4 := sorry\n",
		"qedmesh.toml": "[leases]\nstrict = [\"*:guarded\"]\n",
	})
	u := upstream.fork()
	running := u.start("run", "--follow", "--workers", "1", "--max-disk", "7GB", "--max-daily", "off")
	running.await(node.NoticeProved, 1)
	told := u.run("status").must().stdout
	require.Regexp(t, `(?m)^caps .*max-disk=7GB`, told)
	require.NotContains(t, told, "max-daily")
	require.Regexp(t, `(?m)^strict +1 goal,`, told)
	require.Regexp(t, `(?m)^upstream .* at `+strings.TrimSpace(upstream.git("rev-parse", "--short=12", "HEAD"))+`$`, told)
	require.NotContains(t, told, "recovered")

	running.kill()
	require.Regexp(t, `(?m)^recovered +1 proof in `, u.run("status").must().stdout)
	running = u.start("run", "--workers", "1")
	require.Equal(t, 1, u.awaitStatus(func(status daemon.Status) bool { return status.Running && !status.Reading }).Recovered.Proofs)
	running.interrupt()
	require.Nil(t, u.status().Recovered)
}
