package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

const onLoopback = "/ip4/127.0.0.1/tcp/0"

// manyGoals returns files of distinct easy goals, named after prefix.
func manyGoals(prefix string, files, each int) map[string]string {
	texts := map[string]string{}
	for goal := range files * each {
		path := fmt.Sprintf("Work/%s%d.lean", prefix, goal/each)
		texts[path] += fmt.Sprintf("theorem %s_%d (a b : Nat) (h : a + %[2]d < b) : a < b + %d := by\n  sorry\n\n", prefix, goal, len(prefix))
	}
	return texts
}

func goalsOf(events []event) (tasks []crdt.Task) {
	for _, e := range events {
		tasks = append(tasks, e.Goal)
	}
	return tasks
}

func TestNodesShareTheWorkAndSurviveEachOther(t *testing.T) {
	t.Parallel()
	const firstWave, allGoals = 24, 48
	founder := newUser(t, map[string]string{"Work/Empty.lean": ""})
	users := []*user{founder, founder.fork(), founder.fork(), founder.fork()}
	nodes := []*process{founder.start("run", "--workers", "1", "--agent-id", "n0", "--listen", onLoopback)}
	founder.awaitStatus(func(s daemon.Status) bool { return s.Running })
	invite := founder.invite().Invite
	join := func(i int, flags ...string) *process {
		return users[i].start(append([]string{"run", "--workers", "1", "--agent-id", fmt.Sprint("n", i), "--invite", invite}, flags...)...)
	}
	nodes = append(nodes, join(1), join(2))
	for _, running := range nodes {
		running.await(node.NoticeJoined, 2)
	}
	add := func(files map[string]string) {
		for _, u := range users {
			for path, text := range files {
				u.write(path, text)
			}
		}
		for _, u := range users[:3] {
			u.run("goals").must() // a running node reads its project again at once
		}
	}
	agree := func(goals int, among ...*user) {
		require.Eventually(t, func() bool {
			first := among[0].status()
			return !slices.ContainsFunc(among, func(u *user) bool {
				status := u.status()
				return status.Goals[node.Proved] != goals || status.Checks > 0 || status.Digest != first.Digest
			})
		}, giveUp, pollEvery)
	}

	add(manyGoals("First", 3, firstWave/3))
	agree(firstWave, users[:3]...)
	var attempted []crdt.Task
	for _, running := range nodes {
		attempted = append(attempted, goalsOf(running.seen(node.NoticeAttempt))...)
		known := slices.Concat(goalsOf(running.seen(node.NoticeProved)), goalsOf(running.seen(node.NoticeAccepted)))
		slices.Sort(known)
		require.Len(t, slices.Compact(known), firstWave, "a node proved or itself judged every goal")
	}
	// Claims are advice, and a starved machine can delay one past its settling.
	require.Less(t, len(attempted), firstWave*3/2, "nodes do not repeat each other's work")

	// One node starts on a new file, and dies holding the rest of it.
	victim := nodes[2]
	before := len(victim.seen(node.NoticeProved))
	for path, text := range manyGoals("Second", 1, allGoals-firstWave) {
		users[2].write(path, text)
	}
	victim.await(node.NoticeProved, before+1)
	victim.kill()
	acknowledged := goalsOf(victim.seen(node.NoticeProved))
	add(manyGoals("Second", 1, allGoals-firstWave))
	agree(allGoals, users[:2]...)

	nodes[2] = join(2)
	agree(allGoals, users[:3]...)
	require.Empty(t, nodes[2].seen(node.NoticeAttempt))
	for _, task := range []crdt.Task{acknowledged[0], acknowledged[len(acknowledged)-1]} {
		require.Contains(t, founder.run("show", string(task)).must().stdout, "n2 proved", "what it had proved is not lost")
	}

	nodes[2].kill()
	late := join(3)
	late.await(node.NoticeAccepted, allGoals)
	agree(allGoals, users[0], users[1], users[3])
	require.Equal(t, allGoals, late.interrupt().Proved)
	require.Empty(t, late.seen(node.NoticeAttempt))
	require.Len(t, decode[applied](users[3].run("apply", "--json")).Filled, allGoals)
}
