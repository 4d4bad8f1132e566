package git_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
)

func TestAStrangersURLOnlyFetches(t *testing.T) {
	for _, url := range []string{"https://example.org/a/b.git", "git@example.org:a/b", "ssh://git@[::1]:22/~a/b", "http://127.0.0.1:80/é"} {
		require.NoError(t, git.CheckURL(url, false), url)
	}
	for _, url := range []string{"/srv/my repo", "file:///srv/a"} {
		require.NoError(t, git.CheckURL(url, true), url)
		require.Error(t, git.CheckURL(url, false), url)
	}
	for _, url := range []string{
		"", "origin", "../a", "--upload-pack=x", "ext::sh -c x", "helper://example.org/a", "ssh://-oProxyCommand=x/a", "git@example.org:-a",
		"https://example.org@example.net/a", "https://me:secret@example.org/a", "https://example.org/a\n", "/a\x1b[2J", "/a\u202eb",
	} {
		err := git.CheckURL(url, true)
		require.Error(t, err, url)
		require.NotContains(t, err.Error(), "secret")
	}
}
