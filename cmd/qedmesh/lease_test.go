package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/etcdtest"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/outbox"
)

const (
	hardGoal, twinGoal = "Work.A:hard", "Work.A:hard_twin"
	leasedGoals        = `theorem easy (a : Nat) : a + 0 = a := sorry
theorem hard (a b : Nat) : a + b = b + a := sorry
theorem hard_twin (a b : Nat) : a + b = b + a := sorry
`
)

// anchorSite is an anchor's operator, and how they start it.
type anchorSite struct {
	*user
	running *process
	args    []string
}

func startAnchor(operator *user, args ...string) *anchorSite {
	_, port, _ := strings.Cut(etcdtest.FreeAddresses(operator.t, 1)[0], ":")
	site := &anchorSite{user: operator, args: append([]string{"anchor", "--listen", "/ip4/127.0.0.1/tcp/" + port}, args...)}
	site.restart()
	return site
}

func (s *anchorSite) restart() {
	s.running = s.start(s.args...)
	s.running.await(daemon.NoticeServing, 1)
}

func (s *anchorSite) invitation() string { return s.invite().Invite }

// lease runs a lease command, which must end with this status.
func (u *user) lease(status int, args ...string) (report leaseReport) {
	u.t.Helper()
	ran := u.run(append(append([]string{"lease"}, args...), "--json")...)
	require.Equal(u.t, status, ran.status, "stdout:\n%s\nstderr:\n%s", ran.stdout, ran.stderr)
	require.NoError(u.t, json.Unmarshal([]byte(ran.stdout), &report), ran.stderr)
	return report
}

func TestPeopleAndNodesShareOneLedger(t *testing.T) {
	t.Parallel()
	site := startAnchor(newUser(t, map[string]string{"Work/A.lean": leasedGoals}), "--strict", "*:hard*")
	member := site.fork()

	taken := site.lease(0, "acquire", hardGoal, "--owner", "ann")
	require.True(t, taken.Granted)
	require.EqualValues(t, twinGoal, taken.Similar[0])
	require.Equal(t, taken.Epoch, site.lease(0, "acquire", hardGoal, "--owner", "ann").Epoch)
	site.run("lease", "acquire", "Work.A:easy").fails(1, "is not strict")
	site.run("lease", "acquire", hardGoal, "--ttl", "5").fails(2, "with its unit")

	// The policy changes while the anchor runs.
	site.write("qedmesh.toml", fmt.Sprintf("[aliases]\n%q = %q\n", twinGoal, hardGoal))
	require.Eventually(t, func() bool { return site.lease(0, "inspect", twinGoal).Granted }, giveUp, 200*time.Millisecond)

	first := member.start("run", "--until-idle", "--invite", site.invitation())
	require.Equal(t, 1, first.wait().Proved)
	require.Contains(t, first.seen(node.NoticeWaiting)[0].Detail, "ann (person")

	// With no node running, the member's commands still reach the anchor, as another key.
	require.Equal(t, anchor.Fenced, member.lease(1, "release", hardGoal, "--owner", "ann").Refusal)
	member.run("anchor", "resolve", hardGoal).fails(1, "may not administer")
	site.lease(0, "release", hardGoal, "--owner", "ann", "--epoch", fmt.Sprint(taken.Epoch))

	site.running.kill()
	second := member.start("run")
	second.await(node.NoticeWaiting, 1)
	require.Contains(t, strings.Join(member.status().Reasons, "\n"), "cannot be reached")
	require.Empty(t, second.seen(node.NoticeAttempt))
	site.restart()
	second.await(node.NoticeProved, 2)
	require.Equal(t, 3, second.interrupt().Proved)

	var logged []anchor.EventType
	for _, event := range decode[[]anchor.Event](site.run("lease", "events", twinGoal, "--json")) {
		if event.Type != anchor.Denied {
			logged = append(logged, event.Type)
		}
	}
	require.Equal(t, []anchor.EventType{anchor.Renewed, anchor.Submitted}, logged[len(logged)-2:])
}

func TestAnAnchorIsRotatedBackedUpAndRestored(t *testing.T) {
	t.Parallel()
	operator := newUser(t, map[string]string{"Work/A.lean": leasedGoals, "qedmesh.toml": "[leases]\nstrict = [\"*\"]\n[agents]\nliveness = \"1s\"\n"})
	site, member := startAnchor(operator), operator.fork()
	member.start("run", "--goal", "none", "--invite", site.invitation()).await(node.NoticeJoined, 1)
	before := member.lease(0, "acquire", hardGoal)

	rotated := decode[keyReport](site.run("anchor", "rotate", "--json"))
	site.running.wait()
	site.restart()
	require.Equal(t, rotated, decode[keyReport](site.run("lease", "key", "--json")))
	require.Equal(t, before.Epoch, member.lease(0, "renew", hardGoal).Epoch)

	backup := filepath.Join(t.TempDir(), "anchor backup")
	site.run("anchor", "backup", backup).must()
	forgotten := member.lease(0, "acquire", twinGoal)
	site.run("anchor", "restore", backup).fails(2, "is in use")
	member.run("anchor", "restore", backup).fails(2, "another key")
	site.running.interrupt()
	site.run("anchor", "restore", backup).fails(1, "may be newer than the backup", "--yes")

	// A new machine has only the backup, and learns the rest from the member.
	site.user = operator.fork()
	site.run("anchor", "restore", backup).must()
	site.restart()
	require.Eventually(t, func() bool { return member.run("lease", "renew", twinGoal).status == 0 }, giveUp, 200*time.Millisecond)
	require.Len(t, decode[[]anchor.Status](site.run("lease", "list", "--json")), 2)
	site.running.await(node.NoticeWarning, 1)
	require.Contains(t, site.running.seen(node.NoticeWarning)[0].Detail, "may have lost")
	require.Equal(t, anchor.Recovering, site.lease(1, "acquire", "Work.A:easy").Refusal)
	site.run("anchor", "reopen").fails(1, "was not reopened", "--yes")
	site.run("anchor", "reopen", "--yes").must()
	require.Greater(t, site.lease(0, "acquire", "Work.A:easy").Epoch, forgotten.Epoch)

	// It founded the mesh under its first key, and still says who may join.
	revoked, good := site.invitation(), site.invitation()
	site.run("invite", "revoke", revoked).must()
	operator.fork().run("lease", "list", "--invite", revoked).fails(1, "revoked")
	operator.fork().run("lease", "list", "--invite", good).must()
}

func TestNodesFailOverBetweenAnchorsOnEtcd(t *testing.T) {
	t.Parallel()
	location := etcdtest.Start(t, 1, true).Location
	operator := newUser(t, map[string]string{"Work/A.lean": leasedGoals})
	other, member := operator.fork(), operator.fork()
	otherKey := decode[keyReport](other.run("lease", "key", "--json")).Key.String()
	first := startAnchor(operator, "--store", location, "--strict", "*", "--anchor", otherKey)
	second := startAnchor(other, "--store", location, "--strict", "*", "--invite", first.invitation())
	member.start("run", "--goal", "none", "--invite", second.invitation()).await(node.NoticeJoined, 2)

	taken := member.lease(0, "acquire", hardGoal)
	require.Equal(t, "etcd", taken.Lease.Substrate)
	require.Equal(t, anchor.Held, first.lease(1, "acquire", hardGoal).Refusal)
	second.running.kill()
	require.Equal(t, taken.Epoch, member.lease(0, "renew", hardGoal).Epoch)

	second.args = []string{"anchor"}
	second.restart()
	require.Equal(t, "etcd", second.lease(1, "acquire", hardGoal).Holders[0].Substrate, "it remembers its store")
}

func TestALeaseOutlivesALostLedgerThoughNoMemberRuns(t *testing.T) {
	t.Parallel()
	operator := newUser(t, map[string]string{"Work/A.lean": leasedGoals, "qedmesh.toml": "[agents]\nliveness = \"1s\"\n"})
	site, person, newcomer := startAnchor(operator, "--strict", "*"), operator.fork(), operator.fork()
	invite, backup := site.invitation(), filepath.Join(t.TempDir(), "backup")
	site.run("anchor", "backup", backup).must()
	taken := person.lease(0, "acquire", hardGoal, "--invite", invite)
	site.running.kill()

	// A node that has reached nobody knows from its invite what is strict, and starts no ledger of its own.
	newcomer.run("anchor", "--invite", invite).fails(2, "two ledgers")
	waiting := newcomer.start("run", "--invite", invite)
	waiting.await(node.NoticeWaiting, 1)
	require.Empty(t, waiting.seen(node.NoticeAttempt))
	waiting.kill()

	site.user = operator.fork()
	site.run("anchor", "restore", backup).must()
	site.restart()
	require.Eventually(t, func() bool { return strings.Contains(site.run("lease", "events").stdout, "wait for agents is over") }, giveUp, 200*time.Millisecond)
	require.Equal(t, anchor.Recovering, newcomer.lease(1, "acquire", hardGoal, "--invite", invite).Refusal)
	require.Equal(t, taken.Epoch, person.lease(0, "renew", hardGoal).Epoch)
}

func TestALeaseHoldsThroughAnOutlineACopyAndATwin(t *testing.T) {
	t.Parallel()
	const outline = "theorem hard (a b : Nat) : a + b = b + a := by\n  have step : b + a = a + b := sorry\n  exact step.symm\n"
	operator := newUser(t, map[string]string{"Work/A.lean": leasedGoals, "qedmesh.toml": "[agents]\nliveness = \"1s\"\n"})
	ann, bob, copier := operator.fork(), operator.fork(), operator.fork()
	data, copied := filepath.Join(operator.home, "anchor"), filepath.Join(operator.home, "copy")
	operator.env = append(operator.env, "QEDMESH_DATA="+data, "QEDMESH_REPO="+operator.dir)

	// The mesh is older than its anchor, and so is bob's first invite.
	founding := operator.start("run", "--goal", "none", "--listen", onLoopback)
	require.Eventually(t, func() bool { return operator.status().Running }, giveUp, 100*time.Millisecond)
	oldInvite := operator.invite().Invite
	founding.interrupt()
	site := &anchorSite{user: operator, args: []string{"anchor", "--strict", hardGoal}}
	site.restart()
	site.running.interrupt()
	require.NoError(t, os.CopyFS(copied, os.DirFS(data)))
	site.restart()
	taken := ann.lease(0, "acquire", hardGoal, "--invite", site.invitation())

	for _, u := range []*user{operator, ann, bob} {
		u.write("Work/A.lean", outline)
	}
	inner := string(decode[[]node.Listing](site.run("goals", "--json"))[0].ID)
	require.Contains(t, inner, hardGoal+"#")
	require.Equal(t, anchor.Held, bob.lease(1, "acquire", inner, "--invite", site.invitation()).Refusal)
	require.Equal(t, taken.Epoch, ann.lease(0, "renew", hardGoal).Epoch)

	// A twin on another port, which no member talks to, finds the original and stops.
	backup := filepath.Join(t.TempDir(), "backup")
	site.run("anchor", "backup", backup).must()
	copier.run("anchor", "restore", backup).must()
	twin := startAnchor(copier).running
	twin.until(func([]event) bool { return false })
	require.Equal(t, 2, twin.command.ProcessState.ExitCode())
	require.Contains(t, twin.stderr.String(), "another process has this anchor's key")
	require.Equal(t, taken.Epoch, ann.lease(0, "renew", inner).Epoch)

	site.running.interrupt()
	for _, flags := range [][]string{{"--alone"}, {"--invite", oldInvite}} {
		waiting := bob.start(append([]string{"run"}, flags...)...)
		waiting.await(node.NoticeWaiting, 1)
		require.Zero(t, waiting.interrupt().Proved)
		require.Empty(t, waiting.seen(node.NoticeAttempt))
	}

	require.NoError(t, os.RemoveAll(data))
	require.NoError(t, os.Rename(copied, data))
	site.restart()
	site.running.await(node.NoticeWarning, 1)
	require.Contains(t, site.running.seen(node.NoticeWarning)[0].Detail, "is a copy")
	require.Eventually(t, func() bool { return strings.Contains(site.run("lease", "events").stdout, "wait for agents is over") }, giveUp, 200*time.Millisecond)
	require.Equal(t, anchor.Recovering, site.lease(1, "acquire", inner).Refusal)
	require.Equal(t, taken.Epoch, ann.lease(0, "renew", hardGoal).Epoch)

	freed := bob.start("run")
	freed.await(node.NoticeWaiting, 1)
	site.run("anchor", "retire", "--yes").must()
	freed.await(node.NoticeProved, 1)
}

func TestTwoAnchorsWithOneKeyStopWhenTheyMeet(t *testing.T) {
	t.Parallel()
	operator := newUser(t, map[string]string{"Work/A.lean": "\n"})
	original, member, copier := startAnchor(operator), operator.fork(), operator.fork()
	member.start("run", "--invite", original.invitation()).await(node.NoticeJoined, 1)
	backup := filepath.Join(t.TempDir(), "backup")
	original.run("anchor", "backup", backup).must()
	copier.run("anchor", "restore", backup).must()
	copied := startAnchor(copier, "--invite", member.invite().Invite)
	for _, stopped := range []*process{original.running, copied.running} {
		stopped.until(func([]event) bool { return false })
		require.Equal(t, 2, stopped.command.ProcessState.ExitCode())
		require.Contains(t, stopped.stderr.String(), "separate store")
	}
}

func TestSubmitBesideARunningNodeLeavesOutAStrictProofWithNoReceipt(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": leasedGoals}).fork()
	u.run("run", "--until-idle").must()
	startAnchor(u, "--strict", "*:hard*")
	pulls := decode[outbox.Status](u.run("submit", "--json")).Pulls
	require.Len(t, pulls, 1)
	require.Equal(t, []crdt.Task{"Work.A:easy"}, pulls[0].Goals)
}
