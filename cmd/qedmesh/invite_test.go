package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func (u *user) memberData() string { return filepath.Join(u.home, "node") }

// member starts a node, and returns once it answers commands.
func (u *user) member(args ...string) *process {
	u.t.Helper()
	data := u.memberData()
	u.env = append(u.env, "QEDMESH_DATA="+data, "QEDMESH_REPO="+u.dir)
	running := u.start(append([]string{"run", "--workers", "1"}, args...)...)
	require.Eventually(u.t, func() bool {
		_, answers := api.Dial(u.t.Context(), data)
		return answers || running.hasEnded()
	}, giveUp, 20*time.Millisecond)
	if running.hasEnded() {
		running.wait()
	}
	return running
}

func (p *process) hasEnded() bool {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	return p.ended
}

// peek asks a member for its status over its socket, which is cheaper than a command.
func (u *user) peek() daemon.Status {
	u.t.Helper()
	client, answers := api.Dial(u.t.Context(), u.memberData())
	require.True(u.t, answers, "the node has stopped")
	status, err := daemon.StatusRoute.Call(u.t.Context(), client, api.None{})
	require.NoError(u.t, err)
	return status
}

// watch waits until a member's status is as wanted.
func (u *user) watch(wanted func(daemon.Status) bool) daemon.Status {
	u.t.Helper()
	return u.poll(u.peek, 100*time.Millisecond, wanted)
}

// found starts a private mesh, and returns an invite to it.
func (u *user) found(listen string, args ...string) (*process, string) {
	u.t.Helper()
	return u.member(append(args, "--listen", listen)...), u.invite().Invite
}

func (u *user) invite() daemon.Invitation {
	u.t.Helper()
	return decode[daemon.Invitation](u.run("invite", "--json"))
}

func peersAre(peers int) func(daemon.Status) bool {
	return func(status daemon.Status) bool { return status.Peers == peers }
}

func openMesh(id string, seeds ...string) string {
	text := fmt.Sprintf("[mesh]\nid = %q\n", id)
	if len(seeds) > 0 {
		text += fmt.Sprintf("seeds = [%q]\n", seeds[0])
	}
	return text
}

func TestInviteSaysWhereToCloneAndWhatIsAmiss(t *testing.T) {
	t.Parallel()
	upstream := newUser(t, map[string]string{"Work/Empty.lean": ""})
	u := upstream.fork()
	u.run("invite").fails(2, "in no mesh", "--listen")
	u.run("run", "--invite", "qedmesh1-abcdefgh").fails(2, "damaged")
	u.run("run", "--listen", "4710").fails(2, "/ip4/0.0.0.0/tcp/4710")
	u.run("run", "--open-mesh").fails(2, "names no open mesh")

	running, line := u.found(onLoopback)
	invite, err := gossip.ParseInvite(line)
	require.NoError(t, err)
	require.Equal(t, []string{upstream.dir, "main", "."}, []string{invite.Repository, invite.Branch, invite.Root})
	u.write("Work/Néw.lean", "")
	printed := u.run("invite").must()
	require.Regexp(t, `^qedmesh1-\w+\n$`, printed.stdout)
	require.Contains(t, printed.stderr, "Work/Néw.lean has unpushed goals")
	require.Contains(t, printed.stderr, "only from this machine")

	// A plain run goes back to the same mesh, on the same port.
	running.interrupt()
	require.Contains(t, u.invite().Warnings[0], "not running")
	u.member()
	require.Equal(t, invite.Addresses[0].String(), u.status().Mesh.Addresses[0])
}

func TestAFounderRemovesAStoppedMemberByName(t *testing.T) {
	t.Parallel()
	founder := newUser(t, map[string]string{"Work/Empty.lean": ""})
	running, invite := founder.found(onLoopback)
	guest := founder.fork()
	joined := guest.member("--invite", invite, "--agent-id", "guest")
	running.await(node.NoticeJoined, 1)
	key := guest.peek().Key
	joined.interrupt()
	running.await(node.NoticeLeft, 1)
	require.Equal(t, []crdt.Key{key}, decode[daemon.Revoked](founder.run("invite", "remove", "guest", "--json")).Removed)
}

func TestAFounderRevokesAndRemoves(t *testing.T) {
	t.Parallel()
	founder := newUser(t, map[string]string{"Work/Empty.lean": ""})
	running, invite := founder.found(onLoopback)
	guest, spare := founder.fork(), founder.invite()
	guest.member("--invite", invite, "--agent-id", "guest")
	running.await(node.NoticeJoined, 1)

	guest.run("invite", "revoke", spare.Invite).fails(1, "only the founder")
	founder.run("invite", "remove", "nobody").fails(2, "no other member")
	require.Contains(t, founder.run("invite", "remove", "guest").must().stdout, "Removed member")
	guest.watch(func(status daemon.Status) bool { return strings.Contains(status.Mesh.Problem, "removed") })
	founder.fork().run("run", "--invite", invite).fails(1, "revoked")

	running.interrupt()
	revoked := decode[daemon.Revoked](founder.run("invite", "revoke", spare.ID.String(), "--json"))
	require.Equal(t, daemon.Revoked{Invites: []crdt.Key{spare.ID}, Pending: true}, revoked)
	founder.member()

	// A founder that tries a bad invite keeps its own mesh, and leaves it for a good one.
	other := founder.fork()
	own, _ := other.found(onLoopback)
	own.interrupt()
	other.run("run", "--invite", spare.Invite).fails(1, "revoked")
	require.True(t, other.invite().Revocable)
	moved := other.member("--invite", founder.invite().Invite)
	moved.await(node.NoticeJoined, 1)
	moved.interrupt()
	require.False(t, other.invite().Revocable)
}

func TestAnOpenMeshNeedsConsentAndHearsOfNoUnpushedGoal(t *testing.T) {
	t.Parallel()
	upstream := newUser(t, map[string]string{"Work/Public.lean": fileOfGoals("known", 1), "qedmesh.toml": openMesh("lemmas")})
	seed, u := upstream.fork(), upstream.fork()
	u.write("Work/Secret.lean", fileOfGoals("secret", 1))
	unasked := u.member("--until-idle")
	require.Equal(t, 2, unasked.wait().Proved)
	require.Contains(t, fmt.Sprint(unasked.seen(node.NoticeWarning)), "--open-mesh")

	seed.member("--open-mesh", "--listen", onLoopback, "--goal", "none")
	seed.run("invite").fails(2, "has no invites")
	u.write("qedmesh.toml", openMesh("lemmas", seed.status().Mesh.Addresses[0]))
	u.member("--open-mesh")
	seed.watch(provedIs(1))
	u.watch(func(status daemon.Status) bool { return status.Digest == seed.peek().Digest })

	seed.write("Work/Secret.lean", fileOfGoals("secret", 1))
	require.Empty(t, decode[daemon.Story](seed.run("show", "Work.Secret:secret0", "--json")).Proofs)
}
