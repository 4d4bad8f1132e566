package forge_test

import (
	"cmp"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

func TestUpstreamIsFound(t *testing.T) {
	hub := githubtest.New(t, files)
	clone, env := hub.Fork("first")
	hub.Fork("second")
	upstream := func() string {
		site, err := forge.Locate(t.Context(), clone, getenv(t, env))
		require.NoError(t, err)
		require.Equal(t, "main", site.Branch)
		return site.Upstream
	}
	require.Equal(t, hub.URL+"/upstream/project.git", upstream(), "the fork's parent")

	elsewhere := gittest.New(t, files)
	relative, err := filepath.Rel(clone.Dir, elsewhere.Dir)
	require.NoError(t, err)
	gittest.Run(t, clone, "remote", "add", "upstream", relative)
	require.Equal(t, elsewhere.Dir, upstream())

	env["UNSORRY_UPSTREAM"] = "second/project"
	require.Equal(t, hub.URL+"/second/project.git", upstream())

	env["UNSORRY_UPSTREAM"] = gittest.New(t, map[string]string{"another": "project"}).Dir
	site, err := forge.Locate(t.Context(), clone, getenv(t, env))
	require.NoError(t, err)
	require.Equal(t, elsewhere.Dir, site.Upstream)
	require.Contains(t, site.Ignored, "shares no history")
}

func TestAShallowCloneIsNotLedToAnotherProject(t *testing.T) {
	upstream, unrelated := gittest.New(t, files), gittest.New(t, map[string]string{"another": "project"})
	fork := gittest.Clone(t, upstream.Dir)
	gittest.Commit(t, fork, map[string]string{"ours": ""})
	gittest.Commit(t, upstream, map[string]string{"theirs": ""})
	clone := git.Repo{Dir: t.TempDir()}
	gittest.Run(t, clone, "clone", "--quiet", "--depth=1", "file://"+fork.Dir, ".")
	for named, want := range map[string]string{upstream.Dir: upstream.Dir, unrelated.Dir: "file://" + fork.Dir} {
		site, err := forge.Locate(t.Context(), clone, getenv(t, map[string]string{"UNSORRY_UPSTREAM": named}))
		require.NoError(t, err)
		require.Equal(t, want, site.Upstream)
	}
	require.Equal(t, "1", gittest.Run(t, clone, "rev-list", "--count", "--all"))
}

func TestWhatTheUserMustFixIsSaidAtTheStart(t *testing.T) {
	hub := githubtest.New(t, files)
	clone, good := hub.Fork("first")
	_, other := hub.Fork("second")
	for want, change := range map[string]map[string]string{
		"there is no token":                {"GH_TOKEN": ""},
		"401 Bad credentials":              {"GH_TOKEN": "expired"},
		"you cannot push to first/project": other,
		"GITHUB_API_URL must be an https":  {"GITHUB_API_URL": "ftp://localhost"},
	} {
		site, err := forge.Locate(t.Context(), clone, getenv(t, map[string]string{
			"GH_TOKEN": change["GH_TOKEN"], "GITHUB_API_URL": cmp.Or(change["GITHUB_API_URL"], good["GITHUB_API_URL"]),
		}))
		if err == nil {
			_, err = forge.NewDriver(t.Context(), site, forge.Lake(), forge.Workspace{})
		}
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
	_, err := forge.Locate(t.Context(), gittest.New(t, files), getenv(t, nil))
	require.ErrorContains(t, err, "git remote add origin")
}

func TestOnlyAnOutageIsWorthWaitingFor(t *testing.T) {
	hub := githubtest.New(t, files)
	clone, env := hub.Fork("first")
	for status, want := range map[int]bool{0: true, 429: true, 502: true, 401: false, 404: false} {
		hub.Intercept(func(_ string, w http.ResponseWriter, _ *http.Request, _ func(http.ResponseWriter)) {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(status)
		})
		_, byAPI := forge.Locate(t.Context(), clone, getenv(t, env))
		_, byGit := clone.DefaultBranch(t.Context(), "origin")
		for _, err := range []error{byAPI, byGit} {
			_, passing := forge.Outage(err)
			require.Equal(t, want, passing, err)
		}
	}
}
