package project_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

// contents describes everything under root, so that a test can see that nothing has changed.
func contents(t *testing.T, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			text, _ := os.ReadFile(path) // a folder has none
			found[path] = fmt.Sprint(info.Mode(), string(text))
		}
		return err
	}))
	return found
}

func TestWriteKeepsModesAndLinks(t *testing.T) {
	root := checkout(t)
	at := func(path string) string { return filepath.Join(root, path) }
	require.NoError(t, os.Chmod(at("A.lean"), 0o766))
	require.NoError(t, os.Rename(at("Unended.lean"), at("Real.lean")))
	require.NoError(t, os.Symlink("Real.lean", at("Unended.lean")))
	require.NoError(t, patch.Write(root))
	requireEdited(t, root)
	for path, mode := range map[string]fs.FileMode{"A.lean": 0o766, "Real.lean": 0o600} {
		info, err := os.Lstat(at(path))
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode(), path)
	}
	_, err := os.Readlink(at("Unended.lean"))
	require.NoError(t, err, "a link stays a link")
}

func TestWriteAsRootKeepsOwners(t *testing.T) {
	root := checkout(t)
	need.That(t, "root, to give a file away", os.Chown(root, 1234, 1234))
	require.NoError(t, os.Chown(filepath.Join(root, "A.lean"), 2345, 3456))
	require.NoError(t, patch.Write(root))
	for path, want := range map[string][2]uint32{"A.lean": {2345, 3456}, "new": {1234, 1234}, "new/B.lean": {1234, 1234}} {
		var stat syscall.Stat_t
		require.NoError(t, syscall.Stat(filepath.Join(root, path), &stat))
		require.Equal(t, want, [2]uint32{stat.Uid, stat.Gid}, path)
	}
}

func TestARefusedWriteChangesNothing(t *testing.T) {
	conflicted := []byte("<<<<<<< HEAD\r\nsorry\r\n=======\r\nrfl\r\n>>>>>>> theirs\r\n")
	for name, test := range map[string]struct {
		spoil func(root, outside string) error
		extra []project.Edit
		says  string
	}{
		"edited": {says: "Unended.lean changed", spoil: func(root, _ string) error {
			return os.WriteFile(filepath.Join(root, "Unended.lean"), []byte("mine"), 0o600)
		}},
		"created": {says: "new/B.lean changed", spoil: func(root, _ string) error {
			return errors.Join(os.Mkdir(filepath.Join(root, "new"), 0o700), os.WriteFile(filepath.Join(root, "new/B.lean"), nil, 0o600))
		}},
		"read-only": {says: "Café.lean is read-only", spoil: func(root, _ string) error {
			return os.Chmod(filepath.Join(root, "my dir/Café.lean"), 0o444)
		}},
		"a file linked out": {says: "Unended.lean leads outside the repository", spoil: func(root, outside string) error {
			path, moved := filepath.Join(root, "Unended.lean"), filepath.Join(outside, "Unended.lean")
			return errors.Join(os.Rename(path, moved), os.Symlink(moved, path))
		}},
		"a new file in a folder linked out": {says: "new/B.lean leads outside the repository", spoil: func(root, outside string) error {
			return os.Symlink(outside, filepath.Join(root, "new"))
		}},
		"a path that climbs out": {says: "../x leads outside the repository", extra: []project.Edit{{Path: "../x", After: []byte("x")}}},
		"conflict markers": {
			says: "C.lean has conflict markers", extra: []project.Edit{{Path: "C.lean", Before: conflicted, After: []byte("rfl")}},
			spoil: func(root, _ string) error { return os.WriteFile(filepath.Join(root, "C.lean"), conflicted, 0o600) },
		},
		"two edits of one file": {
			says: "A.lean is the same file as Twin.lean", extra: []project.Edit{{Path: "Twin.lean", Before: patch.Edits[0].Before, After: []byte("other")}},
			spoil: func(root, _ string) error { return os.Symlink("A.lean", filepath.Join(root, "Twin.lean")) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, outside := checkout(t), t.TempDir()
			if test.spoil != nil {
				require.NoError(t, test.spoil(root, outside))
			}
			before := contents(t, filepath.Dir(root))
			err := project.Patch{Edits: append(test.extra, patch.Edits...)}.Write(root)
			require.ErrorContains(t, err, "nothing was written")
			require.ErrorContains(t, err, test.says)
			require.Equal(t, fault.No, fault.StatusOf(err))
			require.Equal(t, before, contents(t, filepath.Dir(root)))
		})
	}
}

// drafts lists the staged files in the folder of one edit.
func drafts(t *testing.T, root string, edit project.Edit) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(root, filepath.Dir(edit.Path), ".qedmesh-*"))
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return found
}

func TestAWriteThatFailsMidwayIsUndone(t *testing.T) {
	for _, failing := range []project.Edit{patch.Edits[1], patch.Edits[3]} {
		root := checkout(t)
		before := contents(t, root)
		err := patch.WriteIf(root, func() error { return os.Remove(drafts(t, root, failing)[0]) }) // so that its rename fails
		require.ErrorContains(t, err, failing.Path+" cannot be written")
		require.ErrorContains(t, err, "no file was changed")
		require.Equal(t, before, contents(t, root))
	}
}

func TestAConditionThatFailsWritesNothing(t *testing.T) {
	root := checkout(t)
	before := contents(t, root)
	require.ErrorIs(t, patch.WriteIf(root, func() error { return fs.ErrClosed }), fs.ErrClosed)
	require.Equal(t, before, contents(t, root))
}

func TestAKilledWriteIsUndone(t *testing.T) {
	reordered := project.Patch{Edits: []project.Edit{patch.Edits[3], patch.Edits[1], patch.Edits[0]}} // each in a folder of its own
	for renamed := range len(reordered.Edits) + 1 {
		root := checkout(t)
		require.NoError(t, os.Mkdir(filepath.Join(root, "new"), 0o700))
		before := contents(t, root)
		killed := make(chan struct{})
		go func() {
			defer close(killed)
			_ = reordered.WriteIf(root, func() error {
				runtime.Goexit() // as in a kill, nothing is cleaned up
				return nil
			})
		}()
		<-killed
		for _, edit := range reordered.Edits[:renamed] {
			require.NoError(t, os.Rename(drafts(t, root, edit)[0], filepath.Join(root, edit.Path)))
		}
		if renamed == len(reordered.Edits) {
			before = contents(t, root) // a write that was complete stays
		}
		undone, err := reordered.Recover(root)
		require.NoError(t, err)
		require.Equal(t, 0 < renamed && renamed < len(reordered.Edits), undone)
		require.Equal(t, before, contents(t, root))
	}
}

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
