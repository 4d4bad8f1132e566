package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

const anyInterface = "/ip4/0.0.0.0/tcp/4710"

// fileOfGoals returns a file of goals that the first tactics close.
func fileOfGoals(name string, goals int) string {
	var text strings.Builder
	for i := range goals {
		fmt.Fprintf(&text, "theorem %s%d (n : Nat) : n < n + %d := sorry\n", name, i, i+2)
	}
	return text.String()
}

func provedIs(goals int) func(daemon.Status) bool {
	return func(status daemon.Status) bool { return status.Goals[node.Proved] == goals }
}

// awaitOneDigest waits until the nodes have proved the goals and hold the same records.
func awaitOneDigest(goals int, users ...*user) {
	users[0].watch(func(first daemon.Status) bool {
		for _, u := range users[1:] {
			if status := u.peek(); !provedIs(goals)(status) || status.Digest != first.Digest {
				return false
			}
		}
		return provedIs(goals)(first)
	})
}

func leaders(u *user) map[string]string {
	by := map[string]string{}
	for _, goal := range decode[[]node.Listing](u.run("goals", "--json")) {
		require.NotEmpty(u.t, goal.By, goal.ID)
		by[string(goal.ID)] = goal.By
	}
	return by
}

func TestNetnsBothSidesOfAPartitionProveAndThenAgree(t *testing.T) {
	t.Parallel()
	const outage, before, during = 65 * time.Second, 2, 6
	lan := newSwitch(t)
	cutMachine := lan.plug("10.0.0.3")
	a := lan.plug("10.0.0.1").seat(newUser(t, map[string]string{"Work/Before.lean": fileOfGoals("before", before)}))
	b, c := lan.plug("10.0.0.2").seat(a.fork()), cutMachine.seat(a.fork())
	_, invite := a.found(anyInterface, "--no-lan")
	b.member("--invite", invite, "--no-lan")
	alone := c.member("--invite", invite, "--no-lan")
	for _, u := range []*user{a, b, c} {
		u.watch(peersAre(2))
	}
	awaitOneDigest(before, a, b, c)

	heal := cutMachine.cutOff("10.0.0.1", "10.0.0.2")
	over := time.After(outage)
	provedAlone := len(alone.seen(node.NoticeProved))
	for _, u := range []*user{a, b, c} {
		u.write("Work/During.lean", fileOfGoals("during", during))
	}
	<-over // the outage is the test's input
	c.watch(peersAre(0))
	alone.await(node.NoticeProved, provedAlone+during)
	awaitOneDigest(before+during, a, b)
	require.NotEqual(t, a.status().Digest, c.status().Digest)

	heal()
	healed := time.Now()
	awaitOneDigest(before+during, a, b, c)
	t.Logf("one digest %v after healing", time.Since(healed).Round(time.Second/10))
	require.Eventually(t, func() bool {
		want := fmt.Sprint(leaders(a))
		return want == fmt.Sprint(leaders(b)) && want == fmt.Sprint(leaders(c))
	}, giveUp, time.Second)
}

// behindTwoNATs starts two members that can reach only a third, and waits until they are connected to each other.
func behindTwoNATs(t *testing.T, natFlags string) (relay *process, a, b *user) {
	internet := newSwitch(t)
	third := internet.plug("11.0.0.1").seat(newUser(t, map[string]string{"Work/Empty.lean": ""}))
	a, b = internet.behindNAT("11.0.0.2", natFlags).seat(third.fork()), internet.behindNAT("11.0.0.3", natFlags).seat(third.fork())
	relay, invite := third.found(anyInterface)
	a.member("--invite", invite)
	b.member("--invite", invite)
	a.watch(peersAre(2))
	b.watch(peersAre(2))
	return relay, a, b
}

// workTogether gives two members goals that no other node has, so only they can hold the proofs.
func workTogether(a, b *user) {
	const goals = 4
	a.write("Work/Ours.lean", fileOfGoals("ours", goals))
	a.watch(provedIs(goals))
	b.write("Work/Ours.lean", fileOfGoals("ours", goals))
	awaitOneDigest(goals, a, b)
	for _, by := range leaders(b) {
		require.Equal(a.t, a.status().Agent, by)
	}
}

func TestNetnsMembersBehindStrictNATsWorkThroughARelay(t *testing.T) {
	t.Parallel()
	_, a, b := behindTwoNATs(t, "random")
	workTogether(a, b)
	require.Len(t, a.status().Mesh.Relayed, 1)
}

func TestNetnsMembersBehindNATsPunchThroughAndOutliveTheRelay(t *testing.T) {
	t.Parallel()
	relay, a, b := behindTwoNATs(t, "")
	for _, u := range []*user{a, b} {
		u.watch(func(status daemon.Status) bool { return status.Peers == 2 && len(status.Mesh.Relayed) == 0 })
	}
	relay.kill()
	workTogether(a, b)
}

func TestNetnsMembersFindEachOtherOnALANAndStrangersGetNothing(t *testing.T) {
	t.Parallel()
	lan := newSwitch(t)
	first := lan.plug("10.0.0.1")
	founder := first.seat(newUser(t, map[string]string{"Work/A.lean": fileOfGoals("a", 1)}))
	running, invite := founder.found(anyInterface)
	running.await(node.NoticeProved, 1)
	running.interrupt()

	// The invite's one address goes out of date.
	first.ip("address flush dev eth0", "address add 10.0.0.9/24 dev eth0")
	founder.member()
	guest := lan.plug("10.0.0.2").seat(founder.fork())
	guest.member("--invite", invite)
	awaitOneDigest(1, founder, guest)

	// This one knows the mesh's id, the founder's address and its key.
	mesh := founder.status().Mesh
	stranger := lan.plug("10.0.0.3").seat(newUser(t, map[string]string{"Work/Empty.lean": "", "qedmesh.toml": openMesh(mesh.ID, mesh.Addresses[0])}).fork())
	stranger.member("--open-mesh")
	refused := stranger.watch(func(status daemon.Status) bool { return strings.Contains(status.Mesh.Problem, "refused this node") })
	require.Equal(t, crdt.NewSet().Digest(), refused.Digest)
	require.Empty(t, refused.Members)
	require.Equal(t, 1, founder.status().Peers)
}
