package main

import (
	"strings"
	"testing"
	"unicode"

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
	u := newUser(t, map[string]string{"Work/A.lean": "theorem a0 : 1 = 1 := sorry\ntheorem a1 (n : Nat) (h : 5 < n) : n + 0 = n := sorry\n"})
	const note = "the hypothesis `h` is not needed"
	ran := u.run("run", "--until-idle", "--workers", "1").must()
	require.Contains(t, ran.stdout+ran.stderr, note)
	require.Contains(t, u.run("goals").must().stdout, note)
	shown := u.run("show", "a1").must().stdout
	require.Contains(t, shown, "Work.A:a1")
	require.Contains(t, shown, note)
	u.run("apply", "b*").fails(1, "no proof")
	written := decode[applied](u.run("apply", "a1", "--json"))
	require.Equal(t, []crdt.Task{"Work.A:a1"}, written.Filled)
	require.Len(t, written.Notes, 1)
	require.Equal(t, note, written.Notes[0].Text)
}

func TestFlagsMayFollowArguments(t *testing.T) {
	all := commands()
	prepare(all)
	for typed, want := range map[string]string{
		"q show G --json --repo dir":        "q show --json --repo dir G",
		"q show --repo=dir G --json":        "q show --repo=dir --json G",
		"q show --repo --json G":            "q show --repo --json G",
		"q show --json -- --odd":            "q show --json -- --odd",
		"q show G --repo":                   "q show --repo",
		"q lease acquire T --data d --json": "q lease acquire --data d --json T",
		"q nonsense x --json":               "q nonsense x --json",
	} {
		require.Equal(t, strings.Fields(want), flagsFirst(all, strings.Fields(typed)), typed)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("a\x1b[2Jb\r\n\u009b31m\u202eé\xff")
	f.Fuzz(func(t *testing.T, text string) {
		require.False(t, strings.ContainsFunc(plain(text), unicode.IsControl))
		require.NotContains(t, plain(text), "\u202e")
	})
}
