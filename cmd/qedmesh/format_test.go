package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
	ledgerstore "github.com/qedmesh/qedmesh/node/anchor/store"
	"github.com/qedmesh/qedmesh/node/daemon"
)

// The directory is opened by commands alone, since a running node would dial the peer that it remembers.
func TestADataDirectoryOfTheFirstFormatOpensWhole(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/format1/A.lean")
	require.NoError(t, err)
	u := newUser(t, map[string]string{"Work/A.lean": string(source)})
	data := filepath.Join(u.home, "old")
	require.NoError(t, os.CopyFS(data, os.DirFS("testdata/format1/data")))
	u.env = append(u.env, "QEDMESH_DATA="+data, "QEDMESH_REPO="+u.dir)

	status := u.status()
	require.Equal(t, "keeper", status.Agent)
	require.Equal(t, "QmQXtMx3Ho7WupQUJFuabNH7wuJumCjERQqkeHoB6WjgkJ", status.Digest.String())
	require.Equal(t, "QWKXH2QTQ6XQYMBXDGLJ52CFMX", status.Mesh.ID)

	// The bindings are still those that the proofs name, and today's checks accept the blobs.
	u.run("apply").must()
	require.Contains(t, u.read("Work/A.lean"), "a + b = b + a := by omega")
	require.NotContains(t, u.read("Work/A.lean"), "2 * a := sorry")
	u.write("Work/A.lean", string(source))
	story := decode[daemon.Story](u.run("show", "Work.A:guarded", "--json"))
	require.Equal(t, node.Proved, story.State)
	require.Equal(t, []node.Deed{node.DidProve, node.DidAccept}, []node.Deed{story.Events[0].Did, story.Events[1].Did})

	path := filepath.Join(u.home, "backup")
	u.run("anchor", "backup", path).must()
	backup, err := ledgerstore.ReadBackup(path)
	require.NoError(t, err)
	require.Len(t, backup.Entries, 9, "its head, the histories of two goals, and six events")
}
