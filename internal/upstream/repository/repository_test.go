package repository

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
)

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	_, err := git.Repo{Dir: dir}.Run(t.Context(), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"}, args...)...)
	require.NoError(t, err)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func initialize(t *testing.T, dir, subject string) string {
	run(t, dir, "init", "-q")
	run(t, dir, "commit", "-q", "--allow-empty", "-m", subject)
	run(t, dir, "commit", "-q", "--allow-empty", "-m", "Go on")
	return dir
}

func TestWhichRepositoriesAreTheSame(t *testing.T) {
	upstream, unrelated, fork, here := initialize(t, t.TempDir(), "One"), initialize(t, t.TempDir(), "Two"), t.TempDir(), t.TempDir()
	run(t, fork, "clone", "-q", upstream, ".")
	run(t, here, "clone", "-q", upstream, ".")
	id := Identify(t.Context(), here)
	replacedBy := func(args ...string) bool {
		require.NoError(t, os.RemoveAll(here))
		run(t, upstream, append(append([]string{"clone", "-q"}, args...), here)...)
		return id.Matches(t.Context(), here)
	}

	if id.Clone.Born != 0 {
		run(t, here, "remote", "set-url", "origin", fork)
		require.NoError(t, os.Rename(here, here+" moved"))
		require.True(t, id.Matches(t.Context(), here+" moved"), "the same clone, moved and with another origin")
	}
	require.True(t, replacedBy(upstream), "a new clone")
	require.True(t, replacedBy("--depth=1", "file://"+upstream+"/"), "a shallow one")
	require.False(t, replacedBy(fork), "a fork")
	require.False(t, replacedBy(unrelated), "another project")
	run(t, here, "remote", "set-url", "origin", upstream)
	require.False(t, id.Matches(t.Context(), here), "another project at the same address")
	require.False(t, id.Matches(t.Context(), t.TempDir()), "a plain folder")

	plain := t.TempDir()
	id = Identify(t.Context(), plain)
	require.False(t, id.Matches(t.Context(), t.TempDir()))
	require.Equal(t, id.Clone.Born != 0, id.Matches(t.Context(), initialize(t, plain, "Three")), "a folder that has become a repository")

	plain = t.TempDir()
	id = Identify(t.Context(), plain)
	run(t, plain, "clone", "-q", unrelated, ".")
	require.False(t, id.Matches(t.Context(), plain), "a folder that another project is cloned into")
}

func TestOneRemoteHasOneName(t *testing.T) {
	for _, url := range []string{"https://example.org/a/b", "https://user:token@example.org/a/b.git/", "git@example.org:a/b.git", "ssh://git@example.org/a/b"} {
		require.Equal(t, "example.org/a/b", normalize(url))
	}
}

func TestListIgnored(t *testing.T) {
	dir := initialize(t, t.TempDir(), "One")
	write(t, dir, ".gitignore", "Scratch/\n*.secret.lean\n")
	write(t, dir, ".git/info/exclude", "Mine.lean\n")
	want := map[string]bool{
		"Work/Scratch/Deep/A.lean": true, "New/à b.secret.lean": true, "Mine.lean": true,
		"Work/A.lean": false, "New/B.lean": false, "Forced.secret.lean": false,
	}
	for name := range want {
		write(t, dir, name, "")
	}
	run(t, dir, "add", "-f", "Work/A.lean", "Forced.secret.lean")
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1") // as in a container
	ignored, err := ListIgnored(t.Context(), dir)
	require.NoError(t, err)
	for name, is := range want {
		require.Equal(t, is, ignored.Has(name), name)
	}
	require.Equal(t, []string{"Mine.lean", "New/à b.secret.lean", "Work/Scratch/"}, ignored.Sources())
}
