package forge_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
)

// forbid refuses the requests whose path holds part, as GitHub refuses a fine-grained token.
func forbid(hub *githubtest.Server, part string) {
	hub.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if strings.Contains(r.URL.Path, part) {
			http.Error(w, `{"message": "Resource not accessible by personal access token"}`, http.StatusForbidden)
		} else {
			serve(w)
		}
	})
}

func TestAPullRequestOpensFromAnOrganizationsFork(t *testing.T) {
	hub := githubtest.New(t, files)
	clone, _ := hub.Fork("institute")
	_, env := hub.Fork("member")
	hub.Share("institute", "member")
	c := contribute(t, clone, env, forge.Lake())
	c.prove("B:c")
	c.settle()
	require.Len(t, hub.Pulls(githubtest.Open), 1)
}

func TestATokenThatCannotSeeCIStillSubmits(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	forbid(hub, "/check-runs")
	c.prove("B:c")
	c.settle()
	hub.Review(1)
	c.settle()
	require.False(t, c.Denied())
	require.Zero(t, c.Unreviewed())
	require.Empty(t, c.Status().Pulls[0].CI)
	require.Equal(t, 1, strings.Count(fmt.Sprint(c.reports), "the token may not read"))
}

func TestAPullRequestClosedByNobodyKnownIsDeclined(t *testing.T) {
	hub, first := onGitHub(t, forge.Lake())
	first.prove("B:c")
	first.settle()
	hub.End(1, githubtest.Closed, "upstream")
	forbid(hub, "/issues/")
	clone, env := hub.Fork("second")
	second := contribute(t, clone, env, forge.Lake())
	second.prove("A:a", "B:c")
	second.settle()
	pulls := hub.Pulls(githubtest.Open)
	require.Len(t, pulls, 1)
	require.Equal(t, "Prove a in A", pulls[0].Title)
}

func TestARedStatusOnALaterPageIsNamed(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	hub.SetStatuses(append(slices.Repeat([]string{"success"}, 100), "failure"))
	c.prove("B:c")
	c.settle()
	c.settle()
	require.Contains(t, c.Status().Pulls[0].Problem, `fails the check "status 101"`)
}

func TestAPushThatNeedsTheWorkflowScopeSaysSo(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	hooks := filepath.Join(hub.Repo("first").Dir, "hooks")
	require.NoError(t, os.MkdirAll(hooks, 0o700))
	script := "#!/bin/sh\necho 'refusing to allow an OAuth App to create or update workflow `ci.yml` without `workflow` scope'\nexit 1\n"
	require.NoError(t, os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte(script), 0o700))
	c.prove("B:c")
	c.settle()
	require.True(t, c.Denied())
	require.Contains(t, fmt.Sprint(c.reports), "gh auth refresh -s workflow")
}

func TestAnSSHKeyWithoutWriteAccessIsDenied(t *testing.T) {
	refusal := &git.Error{Command: "push", Message: "ERROR: Permission to first/project.git denied to second.; Could not read from remote repository."}
	require.True(t, refusal.Denied())
}
