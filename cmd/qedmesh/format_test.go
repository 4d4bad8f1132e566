package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	ledgerstore "github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/damagetest"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
)

// withOldData returns a user of a copy of a data directory in testdata/format1. It is
// for commands alone, since a running node would dial the peer that it remembers.
func withOldData(t *testing.T, name string) (u *user, data string) {
	u = newUser(t, map[string]string{"Work/A.lean": string(mustRead(t, "testdata/format1/A.lean"))})
	data = filepath.Join(u.home, "old")
	require.NoError(t, os.CopyFS(data, os.DirFS(filepath.Join("testdata/format1", name))))
	u.env = append(u.env, "QEDMESH_DATA="+data, "QEDMESH_REPO="+u.dir)
	return u, data
}

func TestADataDirectoryOfTheFirstFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		digest, mesh string
		entries      int // the ledger's head, the histories of two goals, and the events
	}{
		"data":    {"QmQXtMx3Ho7WupQUJFuabNH7wuJumCjERQqkeHoB6WjgkJ", "QWKXH2QTQ6XQYMBXDGLJ52CFMX", 9},
		"a415936": {"QmRhD6VmpD3Ekf28o5vNqUuohrgKmQ1QTBukskEjy6okdJ", "FPPVLGM4HINQ7QM5OI64TE7QSU", 7},
	} {
		t.Run(name, func(t *testing.T) {
			u, _ := withOldData(t, name)
			source := u.read("Work/A.lean")
			first := u.run("status", "--json")
			require.NotContains(t, first.stderr, "damaged")
			status := decode[daemon.Status](first)
			require.Equal(t, "keeper", status.Agent)
			require.Equal(t, want.digest, status.Digest.String())
			require.Equal(t, want.mesh, status.Mesh.ID)

			// The bindings are still those that the proofs name, and today's checks accept the blobs.
			u.run("apply").must()
			require.Contains(t, u.read("Work/A.lean"), "a + b = b + a := by omega")
			require.NotContains(t, u.read("Work/A.lean"), "2 * a := sorry")
			u.write("Work/A.lean", source)
			story := decode[daemon.Story](u.run("show", "Work.A:guarded", "--json"))
			require.Equal(t, node.Proved, story.State)
			require.Equal(t, []node.Deed{node.DidProve, node.DidAccept}, []node.Deed{story.Events[0].Did, story.Events[1].Did})

			path := filepath.Join(u.home, "backup")
			require.NotContains(t, u.run("anchor", "backup", path).must().stderr, "damaged")
			backup, err := ledgerstore.ReadBackup(path)
			require.NoError(t, err)
			require.Len(t, backup.Entries, want.entries)
		})
	}
}

func TestAFlippedKeyOfTheFirstFormatIsRefused(t *testing.T) {
	t.Parallel()
	u, data := withOldData(t, "a415936")
	// Flipping the case of a letter leaves valid base64.
	text := mustRead(t, data, "node.json")
	seed := bytes.Index(text, []byte(`"seed": "`)) + len(`"seed": "`)
	letter := bytes.IndexFunc(text[seed:], func(c rune) bool { return c >= 'a' })
	damagetest.Fault{Path: "node.json", Kind: damagetest.Flipped, Offset: seed + letter, Bit: 5}.Apply(t, data)
	u.run("status").fails(3, "node.json is damaged", "restore it")
}

// TEST_RELEASED_QEDMESH is the path of a binary of an earlier release.
func TestAReleasedNodeAndOursFormOneMesh(t *testing.T) {
	t.Parallel()
	binary, err := exec.LookPath(os.Getenv("TEST_RELEASED_QEDMESH"))
	need.That(t, "a released qedmesh in TEST_RELEASED_QEDMESH", err)
	ours := newUser(t, map[string]string{"Work/A.lean": threeGoals})
	theirs := ours.fork()
	theirs.wrap = []string{"sh", "-c", `shift; exec "$0" "$@"`, binary} // in place of our program
	for _, pair := range [][2]*user{{ours, theirs}, {theirs, ours}} {
		founder, guest := pair[0], pair[1]
		founding, invite := founder.found(onLoopback, "--no-lan", "--goal", "Work.A:one")
		joining := guest.member("--no-lan", "--listen", onLoopback, "--invite", invite, "--goal", "Work.A:t*")
		for _, u := range pair {
			u.watch(func(status daemon.Status) bool { return status.Goals[node.Proved] == 3 })
		}
		guest.watch(func(status daemon.Status) bool { return status.Digest == founder.peek().Digest })
		founding.await(node.NoticeAccepted, 2)
		joining.await(node.NoticeAccepted, 1)
		require.Len(t, founding.seen(node.NoticeAccepted), 2)
		require.Len(t, joining.seen(node.NoticeAccepted), 1)
		joining.interrupt()
		founding.interrupt()
		require.NoError(t, os.RemoveAll(founder.memberData()))
		require.NoError(t, os.RemoveAll(guest.memberData()))
	}
}
