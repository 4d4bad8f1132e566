package git_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

var author = git.Person{Name: "Test", Email: "test@example.org"}

func edit(path, before, after string) project.Edit {
	return project.Edit{Path: path, Before: []byte(before), After: []byte(after)}
}

func TestCommitCarriesOnlyTheEditsAndLeavesTheCloneAlone(t *testing.T) {
	repo := gittest.New(t, map[string]string{"é a.lean": "a\nb\nc\nsorry\n"})
	gittest.Run(t, repo, "config", "core.autocrlf", "true")
	base, err := repo.Resolve(t.Context(), "HEAD")
	require.NoError(t, err)

	commit, err := repo.Commit(t.Context(), base, []project.Edit{
		edit("é a.lean", "private\r\nb\r\nc\r\nsorry\r\n", "private\r\nb\r\nc\r\nrfl\r\n"),
		{Path: "-new/file", After: []byte("x")},
	}, author, "--message")
	require.NoError(t, err)

	content, err := repo.File(t.Context(), commit, "é a.lean")
	require.NoError(t, err)
	require.Equal(t, "a\nb\nc\nrfl\n", string(content))
	changed, err := repo.Changed(t.Context(), base, commit)
	require.NoError(t, err)
	require.Equal(t, []string{"-new/file", "é a.lean"}, changed)
	require.Empty(t, gittest.Run(t, repo, "status", "--porcelain"))
	require.Equal(t, string(base), gittest.Run(t, repo, "rev-parse", "HEAD"))
}

func TestCommitRefusesEditsThatDoNotFit(t *testing.T) {
	repo := gittest.New(t, map[string]string{"a": "theirs\n"})
	for _, misfit := range []project.Edit{edit("a", "sorry\n", "ours\n"), edit("gone", "x", "y"), {Path: "a", After: []byte("new")}} {
		_, err := repo.Commit(t.Context(), "HEAD", []project.Edit{misfit}, author, "m")
		require.ErrorIs(t, err, git.ErrConflict)
	}
	for _, path := range []string{"../x", "/x", ".git/config", ""} {
		_, err := repo.Commit(t.Context(), "HEAD", []project.Edit{{Path: path, After: []byte("x")}}, author, "m")
		require.Error(t, err, path)
	}
}

func TestTenNodesShareOneClone(t *testing.T) {
	upstream := gittest.New(t, map[string]string{"a": "1"})
	clone := gittest.Clone(t, upstream.Dir)
	tracking := gittest.Run(t, clone, "rev-parse", "origin/main")
	head := gittest.Commit(t, upstream, map[string]string{"a": "2"})

	var nodes errgroup.Group
	for i := range 10 {
		nodes.Go(func() error {
			base, err := clone.Fetch(t.Context(), "origin", "main")
			if err != nil {
				return err
			}
			commit, err := clone.Commit(t.Context(), base, []project.Edit{edit("a", "2", fmt.Sprint("node ", i))}, author, "m")
			if err != nil {
				return err
			}
			return clone.Push(t.Context(), "origin", fmt.Sprint("work/", i), commit, "")
		})
	}
	require.NoError(t, nodes.Wait())

	branches, err := clone.Branches(t.Context(), "origin", "work/")
	require.NoError(t, err)
	require.Len(t, branches, 10)
	onHead, err := clone.Contains(t.Context(), branches["work/3"], head)
	require.NoError(t, err)
	require.True(t, onHead)
	require.Equal(t, tracking, gittest.Run(t, clone, "rev-parse", "origin/main"))
	require.NoFileExists(t, filepath.Join(clone.Dir, ".git", "FETCH_HEAD"))

	require.Error(t, clone.Push(t.Context(), "origin", "work/3", head, branches["work/4"]), "the branch is not where we expect")
	require.NoError(t, clone.Push(t.Context(), "origin", "work/3", branches["work/3"], ""), "a repeated push is harmless")
	require.NoError(t, clone.Push(t.Context(), "origin", "work/3", "", branches["work/3"]))
}

func TestOthersTextIsNeverAnOption(t *testing.T) {
	repo := gittest.New(t, nil)
	marker := filepath.Join(t.TempDir(), "ran")
	_, err := repo.Fetch(t.Context(), "--upload-pack=touch "+marker, "main")
	require.Error(t, err)
	_, err = repo.Fetch(t.Context(), repo.Dir, "main:refs/heads/main")
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
	require.Error(t, repo.Push(t.Context(), "--receive-pack=touch "+marker, "x", "HEAD", ""))
	_, err = repo.Changed(t.Context(), git.ID("--output="+marker), "HEAD")
	require.Error(t, err)
	require.NoFileExists(t, marker)
}

func TestDescribesAClone(t *testing.T) {
	upstream := gittest.New(t, map[string]string{"sub/a": ""})
	clone := gittest.Clone(t, upstream.Dir)
	t.Setenv("GIT_DIR", os.DevNull)

	repo, err := git.Open(t.Context(), filepath.Join(clone.Dir, "sub"))
	require.NoError(t, err)
	common, err := repo.CommonDir(t.Context())
	require.NoError(t, err)
	require.Equal(t, filepath.Join(repo.Dir, ".git"), common)
	remotes, err := repo.Remotes(t.Context())
	require.NoError(t, err)
	require.Equal(t, map[string]string{"origin": upstream.Dir}, remotes)
	branch, err := repo.Branch(t.Context())
	require.NoError(t, err)
	require.Equal(t, "main", branch)
	branch, err = repo.DefaultBranch(t.Context(), "origin")
	require.NoError(t, err)
	require.Equal(t, "main", branch)

	_, err = git.Open(t.Context(), t.TempDir())
	require.ErrorIs(t, err, git.ErrNotRepository)
	require.Equal(t, "https://example.org/a", git.Redact("https://me:secret@example.org/a"))
}

func TestWhatGitDownloadsIsCounted(t *testing.T) {
	const size = 300_000
	noise := make([]byte, size)
	_, _ = rand.Read(noise)
	hub := githubtest.New(t, map[string]string{"a": ""})
	clone, _ := hub.Fork("first")
	hub.Commit(map[string]string{"noise": string(noise)})

	var counter downloads.Counter
	_, err := clone.Fetch(downloads.CountedIn(t.Context(), &counter), hub.URL+"/"+githubtest.Upstream+".git", "main")
	require.NoError(t, err)
	require.Greater(t, int(counter.Load()), size)
	require.InEpsilon(t, size, counter.Load(), 0.02)
}
