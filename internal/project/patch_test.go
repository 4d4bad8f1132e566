package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

var patch = project.Patch{Edits: []project.Edit{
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
