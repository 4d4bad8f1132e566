package repository

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/inode"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

func run(t *testing.T, dir string, args ...string) {
	gittest.Run(t, git.Repo{Dir: dir}, append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"}, args...)...)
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

func TestWhichRepositoriesAreTheSameWithoutBirthTimes(t *testing.T) {
	repo := func(number uint64, origin string, roots ...string) Identity {
		return Identity{Clone: inode.Stamp{Inode: number}, Origin: origin, Roots: roots}
	}
	require.True(t, repo(1, "a", "r").sameProject(repo(2, "a", "r")), "a new clone")
	require.True(t, repo(1, "a", "r").sameProject(repo(2, "a")), "a shallow one")
	require.True(t, repo(1, "a", "r").sameProject(repo(1, "a", "s")), "a rewritten history")
	require.True(t, repo(1, "").sameProject(repo(1, "", "r")), "the first commit")
	require.True(t, repo(1, "", "r").sameProject(repo(1, "a", "r")), "the first remote")
	require.False(t, repo(1, "a", "r").sameProject(repo(2, "a", "s")), "another project at the same address")
	require.False(t, repo(1, "a", "r").sameProject(repo(1, "b", "r")), "a fork with the old inode")
	require.False(t, repo(1, "", "r").sameProject(repo(1, "", "s")), "another local project with the old inode")
	require.False(t, repo(1, "").sameProject(repo(2, "")), "another empty repository")
}

func TestOneRemoteHasOneName(t *testing.T) {
	for _, url := range []string{"https://example.org/a/b", "https://user:token@example.org/a/b.git/", "git@example.org:a/b.git", "ssh://git@example.org/a/b"} {
		require.Equal(t, "example.org/a/b", normalize(url))
	}
}

func TestListIgnored(t *testing.T) {
	dir := initialize(t, t.TempDir(), "One")
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".git/info/exclude"), []byte("Mine.lean\n"), 0o600))
	want := map[string]bool{
		"Work/Scratch/Deep/A.lean": true, "New/à b.secret.lean": true, "Mine.lean": true,
		"Work/A.lean": false, "New/B.lean": false, "Forced.secret.lean": false,
	}
	files := fstest.MapFS{".gitignore": {Data: []byte("Scratch/\n*.secret.lean\n")}}
	for name := range want {
		files[name] = &fstest.MapFile{}
	}
	require.NoError(t, os.CopyFS(dir, files))
	run(t, dir, "add", "-f", "Work/A.lean", "Forced.secret.lean")
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1") // as in a container
	ignored, err := ListIgnored(t.Context(), dir)
	require.NoError(t, err)
	for name, is := range want {
		require.Equal(t, is, ignored.Has(name), name)
	}
	require.Equal(t, []string{"Mine.lean", "New/à b.secret.lean", "Work/Scratch/"}, ignored.Sources())
}
