package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
)

func TestASlipOfTheFingersGetsTheWordThatWasMeant(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	u.run("run", "--untill-idle").fails(2, "no flag --untill-idle (did you mean --until-idle?)")
	u.run("lease", "aquire").fails(2, "did you mean acquire?")
	u.run("sim", "partiton").fails(2, "did you mean partition?")
	u.run("pause", "2h").fails(2, "write --for 2h")
	stray := u.run("run", "qedmesh1-secret")
	stray.fails(2, "--invite INVITE")
	require.NotContains(t, stray.stderr, "secret")
}

func TestListenTakesAnAddressAndAPort(t *testing.T) {
	require.Equal(t, []string{"/ip4/127.0.0.1/tcp/4710", "/ip6/::1/tcp/0", onLoopback, "4710"}, listenAddresses([]string{"127.0.0.1:4710", "[::1]:0", onLoopback, "4710"}))
}

func TestAForksInviteLeadsUpstreamUnlessTheForkHasMore(t *testing.T) {
	t.Parallel()
	upstream := newUser(t, map[string]string{"Work/Empty.lean": ""})
	fork := upstream.fork()
	u := fork.fork()
	u.git("remote", "add", "-f", "upstream", upstream.dir)
	u.found(onLoopback)
	leadsTo := func() string {
		invite, err := gossip.ParseInvite(u.invite().Invite)
		require.NoError(t, err)
		require.Contains(t, u.run("invite").must().stderr, invite.Repository+", branch main")
		return invite.Repository
	}
	require.Equal(t, upstream.dir, leadsTo())
	fork.git("commit", "-q", "--allow-empty", "-m", "Work of its own")
	u.git("fetch", "-q")
	require.Equal(t, fork.dir, leadsTo())
}

func TestApplyTakesSomeGoals(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "theorem a0 : 1 = 1 := sorry\ntheorem a1 : 2 = 2 := sorry\n"})
	u.run("run", "--until-idle", "--workers", "1").must()
	require.Contains(t, u.run("show", "a1").must().stdout, "Work.A:a1")
	u.run("apply", "b*").fails(1, "no proof")
	require.Equal(t, []crdt.Task{"Work.A:a1"}, decode[applied](u.run("apply", "a1", "--json")).Filled)
}
