package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
)

// replaceClone deletes the user's project, and clones another's to the same path.
func (u *user) replaceClone(from *user) {
	require.NoError(u.t, os.RemoveAll(u.dir))
	from.git("clone", "-q", from.dir, u.dir)
}

func TestADataDirectoryBelongsToOneRepository(t *testing.T) {
	t.Parallel()
	shared, private := newUser(t, map[string]string{"Work/A.lean": "-- shared\n"}), newUser(t, map[string]string{"Work/B.lean": "-- private\n"})
	u := shared.fork()
	u.run("run", "--until-idle", "--no-lan", "--listen", onLoopback).must()
	first := u.status()
	require.NotNil(t, first.Mesh)

	u.replaceClone(shared)
	require.Equal(t, first.Key, u.status().Key, "a new clone of the same repository goes on")
	u.run("status", "--data", first.Data, "--repo", private.dir).fails(2, "another repository", "--data")

	for _, format := range []string{"current", "first"} {
		if format == "first" {
			require.NoError(t, os.Remove(filepath.Join(first.Data, "repository.json")))
		}
		u.replaceClone(private)
		other := u.status()
		require.Nil(t, other.Mesh, format)
		require.NotEqual(t, first.Key, other.Key)
		u.run("run", "--until-idle", "--data", first.Data).fails(2, "another repository", "qedmesh adopt")
		if format == "current" {
			u.replaceClone(shared)
			require.Equal(t, first.Key, u.status().Key)
		}
	}
	second := u.status()
	u.run("adopt", first.Data).must()
	require.Equal(t, first.Mesh.ID, u.status().Mesh.ID)
	require.NoError(t, os.RemoveAll(first.Data))
	require.Equal(t, second.Key, u.status().Key)
}

func TestAFirstFormatDirectoryGoesByTheFilesThatItHasRead(t *testing.T) {
	t.Parallel()
	older, shared := newUser(t, map[string]string{"Work/Private.lean": oneEasyGoal["Work/A.lean"]}), newUser(t, oneEasyGoal)
	u := shared.fork()
	u.run("run", "--until-idle", "--no-lan", "--listen", onLoopback).must()
	first := u.status()
	require.NoError(t, os.Remove(filepath.Join(first.Data, "repository.json")))

	require.NoError(t, os.RemoveAll(u.dir))
	require.NoError(t, os.Rename(older.dir, u.dir))
	require.Nil(t, u.status().Mesh, "an older clone of another project")
	u.replaceClone(shared)
	require.Equal(t, first.Key, u.status().Key, "the founder's project, cloned again")
}

func TestANodeStopsWhenItsRepositoryIsReplaced(t *testing.T) {
	t.Parallel()
	u, private := newUser(t, map[string]string{"Work/A.lean": "-- shared\n"}), newUser(t, oneEasyGoal)
	running := u.start("run", "--workers", "1", "--no-lan", "--listen", onLoopback)
	u.awaitStatus(func(status daemon.Status) bool { return status.Running && !status.Reading })
	require.NoError(t, os.Rename(u.dir, u.dir+" old"))
	require.NoError(t, os.Rename(private.dir, u.dir))
	running.until(func(events []event) bool { return len(ofKind(events, node.NoticeAttempt)) > 0 })
	require.Empty(t, running.seen(node.NoticeAttempt))
	require.Contains(t, running.stderr.String(), "now holds another repository")
}

func TestAnIgnoredGoalNeverReachesPeers(t *testing.T) {
	t.Parallel()
	const goal = " (a : Nat) : a + 0 = a := sorry\n"
	u := newUser(t, map[string]string{"Work/A.lean": "theorem publicGoal" + goal})
	peer := u.fork()
	u.write("Work/Before.lean", "theorem secretBefore"+goal)
	u.write("Work/Gone.lean", "theorem secretGone"+goal)
	u.env = append(u.env, "QEDMESH_DATA="+u.memberData(), "QEDMESH_REPO="+u.dir)
	require.Equal(t, 3, u.start("run", "--until-idle", "--workers", "1").wait().Proved)
	require.NoError(t, os.Remove(filepath.Join(u.dir, "Work/Gone.lean")))
	u.write(".git/info/exclude", "Before.lean\nScratch/\n")
	u.write("Work/Scratch/During.lean", "theorem secretDuring"+goal)

	founder, invite := u.found(onLoopback, "--no-lan")
	peering := peer.member("--no-lan", "--listen", onLoopback, "--goal", "none", "--invite", invite)
	founder.await(node.NoticeProved, 1)
	peering.await(node.NoticeAccepted, 1)
	require.Equal(t, 3, u.peek().Goals[node.Proved])
	peer.watch(func(status daemon.Status) bool { return status.Digest == u.peek().Digest })

	founder.interrupt()

	// What was written under a key that is lost is still the node's own.
	require.NoError(t, os.Remove(filepath.Join(u.memberData(), "node.json")))
	founder = u.member("--no-lan", "--listen", onLoopback, "--invite", peer.invite().Invite)
	u.watch(func(status daemon.Status) bool { return !status.Reading && status.Peers > 0 })
	peer.watch(func(status daemon.Status) bool { return status.Digest == u.peek().Digest })

	require.Equal(t, []crdt.Task{"Work.Gone:secretGone"}, decode[[]crdt.Task](u.run("forget", "--json")))
	u.run("forget", "Work.Before:*").fails(1, "no proof is kept")
	u.run("forget", "--all").must()
	require.Empty(t, decode[[]crdt.Task](u.run("forget", "--json")))
	founder.interrupt()
	peering.interrupt()
	heard := string(mustRead(t, peer.memberData(), storeLog))
	require.Contains(t, heard, "publicGoal")
	require.NotContains(t, heard, "secret")
}

// The next run offers its peers what is shared, even before it has read the project.
func TestCommandsWithoutANodeShareNoIgnoredGoal(t *testing.T) {
	t.Parallel()
	const goal = " (a : Nat) : a + 0 = a := sorry\n"
	u := newUser(t, map[string]string{"Work/A.lean": "-- public\n"})
	u.write(".git/info/exclude", "Secret.lean\n")
	u.write("Work/Secret.lean", "theorem byRun"+goal+"theorem byProve"+goal)
	run := u.start("run", "--until-idle", "--workers", "1", "--no-lan", "--listen", onLoopback, "--goal", "Work.Secret:byRun").wait()
	require.Equal(t, 1, run.Proved)

	u.run("prove", "byProve").must()
	status := u.status()
	require.Equal(t, 2, status.Goals[node.Proved])
	require.Equal(t, run.Digest, status.Digest)

	u.write(".git/info/exclude", "")
	require.NotEqual(t, run.Digest, u.status().Digest)
	mesh, err := datadir.ReadMesh(status.Data)
	require.NoError(t, err)
	require.Empty(t, mesh.SharedUnder, "so the next run screens the records, even if the file is ignored again")
}

func TestLeavingKeepsProofsThatNoPeerHolds(t *testing.T) {
	t.Parallel()
	upstream := newUser(t, oneEasyGoal)
	host := upstream.fork()
	hosting, invite := host.found(onLoopback, "--no-lan", "--goal", "none")
	hosting.interrupt()
	donor := userIn(t, t.TempDir())
	joined := donor.start("join", invite, "--yes", "--workers", "1", "--no-lan", "--listen", onLoopback)
	joined.await(node.NoticeProved, 1)
	joined.interrupt()

	left := donor.run("leave", "--yes").must()
	folders, err := filepath.Glob(filepath.Join(donor.home, "data/qedmesh/joined/*"))
	require.NoError(t, err)
	require.Len(t, folders, 1)
	require.Contains(t, left.stderr, "Kept 1 proof that no peer is known to hold, in "+folders[0])
	require.Contains(t, string(mustRead(t, folders[0], "proofs.txt")), "-- Work.A:easy\n")
	upstream.run("apply", "--repo", ".", "--data", folders[0]).must()
	require.NotContains(t, upstream.read("Work/A.lean"), "sorry")
}

func TestASuspendedNodeIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "\n"})
	running := u.member()
	require.NoError(t, running.command.Process.Signal(syscall.SIGSTOP))
	u.run("status").fails(3, "does not answer", "kill -CONT")
	require.NoError(t, running.command.Process.Signal(syscall.SIGCONT))
	require.True(t, u.status().Running)
}

func TestCommandsAnswerOnAFullDisk(t *testing.T) {
	t.Parallel()
	u := newUser(t, oneEasyGoal)
	const size = 2 << 20
	disk := t.TempDir()
	need.That(t, "root, to mount a small disk", u.command("mount", "-t", "tmpfs", "-o", "size="+strconv.Itoa(size), "tmpfs", disk).Run())
	defer func() { require.NoError(t, syscall.Unmount(disk, 0)) }()
	u.env = append(u.env, "XDG_DATA_HOME="+disk)
	running := u.start("run", "--workers", "1")
	running.await(node.NoticeProved, 1)
	running.kill() // so that the index is yet to be written
	require.ErrorIs(t, os.WriteFile(filepath.Join(disk, "filler"), make([]byte, size), 0o600), syscall.ENOSPC)

	for _, command := range []string{"status", "goals", "show Work.A:easy"} {
		ran := u.run(strings.Fields(command)...).must()
		require.Contains(t, ran.stdout, "proved")
		require.Empty(t, ran.stderr)
	}
}
