package forge_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
)

func TestPeoplesWorkIsReadWithFewCalls(t *testing.T) {
	hub := githubtest.New(t, map[string]string{"A": "a: sorry\n", "B.lean": "theorem b : True := sorry\n"})
	clone, env := hub.Fork("first")
	hub.Fork("ada")
	node := contribute(t, clone, env, forge.Lake())
	node.prove("A:a")
	node.settle()
	number := hub.Propose("ada", map[string]string{"B.lean": "theorem b : True := trivial\n", "New.lean": "", "A": ""})
	hub.SetIssues(githubtest.Issue{Number: 50, Title: "Free"}, githubtest.Issue{Number: 51, Title: "Ours", Assignee: "first"},
		githubtest.Issue{Number: 52, Title: "Hers", Body: "`b`", Assignee: "ada"})
	site, err := forge.Locate(t.Context(), clone, getenv(t, env))
	require.NoError(t, err)

	calls, limited := make(chan string, 100), make(chan bool, 1)
	hub.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if len(limited) > 0 {
			githubtest.RateLimit(w, time.Now().Add(time.Minute))
			return
		}
		answer := httptest.NewRecorder()
		serve(answer)
		calls <- path.Base(r.URL.Path) + " " + strconv.Itoa(answer.Code)
		serve(w)
	})
	read := func(last forge.Activity) (forge.Activity, string) {
		now, err := site.ReadActivity(t.Context(), last)
		require.NoError(t, err)
		var made []string
		for len(calls) > 0 {
			made = append(made, <-calls)
		}
		return now, strings.Join(made, ", ")
	}

	first, made := read(forge.Activity{})
	require.Equal(t, "user 200, issues 200, pulls 200, files 200", made)
	require.Equal(t, []forge.Claim{{Number: 52, Holder: "ada", Text: "Hers\n`b`"}}, forge.Items(first.Issues))
	head := string(hub.Pulls("")[number-1].Head)
	require.Equal(t, []forge.Pull{{Number: number, Author: "ada", Head: head}}, forge.Items(first.Pulls))
	require.Equal(t, []forge.FileChange{{Path: "B.lean", Patch: "@@ -1 +1 @@\n-theorem b : True := sorry\n+theorem b : True := trivial"}}, first.Changes[head])

	second, made := read(first)
	require.Equal(t, "issues 304, pulls 304", made)
	require.Equal(t, first, second)

	limited <- true
	kept, err := site.ReadActivity(t.Context(), second)
	require.ErrorContains(t, err, "rate limit")
	require.Equal(t, second, kept)
	<-limited

	hub.End(number, githubtest.Closed, "ada")
	hub.SetIssues()
	last, _ := read(second)
	require.Empty(t, forge.Items(last.Issues))
	require.Empty(t, last.Changes)
}

func TestAProofThatIsWithheldBeforeItsPullRequestOpensStaysOut(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	hub.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if r.Method == http.MethodPost && path.Base(r.URL.Path) == "pulls" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		serve(w)
	})
	c.prove("B:c")
	c.settle()
	require.Len(t, hub.Branches("first"), 1)

	hub.Intercept(nil)
	c.Withhold("B:c", "ada has claimed it")
	c.Hurry()
	c.settle()
	require.Empty(t, hub.Pulls(""))
	require.Empty(t, hub.Branches("first"))
	require.Equal(t, "ada has claimed it", c.Status().Waiting[0].Reason)

	c.Withhold("B:c", "")
	c.settle()
	c.Withhold("B:c", "ada has claimed it")
	c.settle()
	require.Len(t, hub.Pulls(githubtest.Open), 1, "one that is open stays so")
}
