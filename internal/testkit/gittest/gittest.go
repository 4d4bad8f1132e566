// Package gittest makes real git repositories for tests.
package gittest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// Run runs git in repo, and fails the test if git does.
func Run(t testing.TB, repo git.Repo, args ...string) string {
	t.Helper()
	out, err := repo.Run(t.Context(), args...)
	require.NoError(t, err)
	return out
}

// New returns a repository whose branch main has one commit of these files.
func New(t testing.TB, files map[string]string) git.Repo {
	t.Helper()
	repo := git.Repo{Dir: t.TempDir()}
	Run(t, repo, "init", "--quiet", "--initial-branch=main")
	Commit(t, repo, files)
	return repo
}

// Clone returns a new clone of url.
func Clone(t testing.TB, url string) git.Repo {
	t.Helper()
	repo := git.Repo{Dir: t.TempDir()}
	Run(t, repo, "clone", "--quiet", "--", url, ".")
	return repo
}

// Commit writes files into the working tree and commits all that is there.
func Commit(t testing.TB, repo git.Repo, files map[string]string) git.ID {
	t.Helper()
	require.NoError(t, fsutil.WriteFiles(repo.Dir, files))
	Run(t, repo, "add", "--all")
	Run(t, repo, "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--message=Change files")
	return git.ID(Run(t, repo, "rev-parse", "HEAD"))
}
