package pool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/pool"
)

var patch = pool.Patch{Edits: []pool.Edit{
	{Path: "A.lean", Before: []byte("a\n  sorry\nb\n"), After: []byte("a\n  omega\nb\n")},
	{Path: "my dir/Café.lean", Before: []byte("\uFEFFa\r\nsorry\r\n"), After: []byte("\uFEFFa\r\nsimp\r\nomega\r\n")},
	{Path: "Unended.lean", Before: []byte("a\nsorry"), After: []byte("a\nrfl")},
	{Path: "new/B.lean", After: []byte("b\n")},
}}

func checkout(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for _, edit := range patch.Edits {
		if edit.Before != nil {
			path := filepath.Join(root, edit.Path)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, edit.Before, 0o600))
		}
	}
	return root
}

func requireEdited(t *testing.T, root string) {
	t.Helper()
	for _, edit := range patch.Edits {
		got, err := os.ReadFile(filepath.Join(root, edit.Path))
		require.NoError(t, err)
		require.Equal(t, string(edit.After), string(got))
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	root := checkout(t)
	git := exec.CommandContext(t.Context(), "git", "apply")
	git.Dir, git.Stdin = root, strings.NewReader(patch.Diff())
	out, err := git.CombinedOutput()
	require.NoError(t, err, "%s", out)
	requireEdited(t, root)
}

func TestWriteKeepsPermissions(t *testing.T) {
	root := checkout(t)
	require.NoError(t, patch.Write(root))
	requireEdited(t, root)
	info, err := os.Stat(filepath.Join(root, "A.lean"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestWriteChangesNothingIfAFileHasChanged(t *testing.T) {
	for _, changed := range []string{"Unended.lean", "new/B.lean"} {
		root := checkout(t)
		require.NoError(t, os.Mkdir(filepath.Join(root, "new"), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, changed), []byte("mine"), 0o644))

		err := patch.Write(root)
		require.ErrorContains(t, err, changed)
		require.Equal(t, fault.No, fault.StatusOf(err))
		got, err := os.ReadFile(filepath.Join(root, "A.lean"))
		require.NoError(t, err)
		require.Equal(t, patch.Edits[0].Before, got)
		leftovers, err := filepath.Glob(filepath.Join(root, ".*"))
		require.NoError(t, err)
		require.Empty(t, leftovers)
	}
}

func TestWriteStaysInsideTheRepository(t *testing.T) {
	escape := pool.Patch{Edits: []pool.Edit{{Path: "../x", After: []byte("x")}}}
	require.ErrorContains(t, escape.Write(t.TempDir()), "outside the repository")
}
