package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func onGitHub(t *testing.T, convention forge.Convention) (*githubtest.Server, *contributor) {
	hub := githubtest.New(t, files)
	clone, env := hub.Fork("first")
	return hub, contribute(t, clone, env, convention)
}

// titled is a convention whose titles name their goal, with a governor that counts CI's runs.
func titled() forge.Convention {
	convention := forge.Lake()
	convention.Workflow, convention.QueuePrefix, convention.Caps = "ci.yml", "queued/", outbox.Caps{Open: -1, Runs: 8, Own: 25}
	convention.GoalsOf = func(title, _ string) ([]crdt.Task, bool) {
		if verb, goal, _ := strings.Cut(title, " "); verb == "prove" || verb == "split" {
			return []crdt.Task{crdt.Task(goal)}, verb == "split"
		}
		return nil, false
	}
	return convention
}

func TestAPullRequestIsOpenedRebasedAndTidiedAway(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	c.prove("A:a", "A:b", "B:c")
	c.settle()
	pulls := hub.Pulls(githubtest.Open)
	require.Len(t, pulls, 2)
	require.Equal(t, "Prove 2 goals in A", pulls[0].Title)
	require.Contains(t, pulls[0].Body, "- `A:a`, found by `donor-1` with `tactics`")
	require.Equal(t, "first <2+first@users.noreply.github.com>", gittest.Run(t, hub.Repo("first"), "log", "-1", "--format=%an <%ae>", pulls[0].Branch))
	require.Equal(t, 2, c.Unreviewed())

	hub.Commit(map[string]string{"A": "a: by hand\nb: sorry\n", "B": "c: sorry\n\n\n-- a note\n"})
	require.False(t, hub.Merge(pulls[0]))
	hub.Review(2)
	c.settle()
	require.Equal(t, "Prove b in A", hub.Pulls("")[0].Title)
	require.Equal(t, pulls[1].Head, hub.Pulls("")[1].Head, "one that still merges is not pushed again")
	require.Equal(t, 1, c.Unreviewed())

	require.True(t, hub.Merge(pulls[0]))
	hub.Commit(map[string]string{"B": "c: by hand\n"})
	c.settle()
	content, err := os.ReadFile(filepath.Join(hub.Main(), "A"))
	require.NoError(t, err)
	require.Equal(t, "a: by hand\nb: rfl\n", string(content))
	require.Contains(t, hub.Pulls(githubtest.Closed)[0].Body, "**Withdrawn:** upstream has since proved")
	require.Empty(t, hub.Branches("first"))
	require.Equal(t, outbox.Waste{Closed: 1, Total: 2, Ratio: 0.5}, c.Status().Waste)
}

func TestOnlyUpstreamsClosingRefusesAProofToOthers(t *testing.T) {
	hub, first := onGitHub(t, forge.Lake())
	first.prove("A:a", "B:c")
	first.settle()
	hub.End(1, githubtest.Closed, "upstream")
	hub.End(2, githubtest.Closed, "first")

	clone, env := hub.Fork("second")
	second := contribute(t, clone, env, forge.Lake())
	second.prove("A:a", "B:c")
	first.settle()
	second.settle()
	require.Len(t, hub.Pulls(""), 3)
	require.Equal(t, "Prove c in B", hub.Pulls(githubtest.Open)[0].Title)
	require.Equal(t, "upstream closed #1, which had this proof", second.Status().Waiting[0].Reason)
}

func TestALookReadsEveryPageAndCostsNothingPerProof(t *testing.T) {
	hub, c := onGitHub(t, titled())
	hub.OpenPull("upstream", "prove B:c")
	for i := range 1250 {
		if number := hub.OpenPull("first", fmt.Sprint("prove B:c-s", i)); i < 1000 {
			hub.End(number, []githubtest.State{githubtest.Closed, githubtest.Merged, githubtest.Merged}[i%3], "upstream")
		}
	}
	gittest.Run(t, hub.Repo("first"), "branch", "queued/g/agent")
	var calls atomic.Int32
	hub.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if strings.HasPrefix(r.URL.Path, "/api/") {
			calls.Add(1)
		}
		serve(w)
	})
	for i := range 300 {
		c.prove(crdt.Task(fmt.Sprint("A:", i)))
	}
	c.settle()
	require.EqualValues(t, 3+10+2, calls.Load(), "pages of the open, pages of the closed, and CI's runs")
	require.Equal(t, outbox.Waste{Closed: 250, Total: 1000, Ratio: 0.25}, c.Status().Waste)
	for task, covered := range map[crdt.Task]bool{"B:c": true, "g": true, "B:c-s1249": true, "B:c-s": false, "B:c-s1": false} {
		_, found := c.Covering(task)
		require.Equal(t, covered, found, task)
	}
}

func TestCIThatCannotBeCountedClosesTheGateAndRedCIIsNamed(t *testing.T) {
	hub, c := onGitHub(t, titled())
	c.prove("B:c")
	for _, runs := range []int{-1, 8} {
		hub.SetRuns(runs)
		c.settle()
		require.Empty(t, hub.Pulls(""))
	}
	hub.SetRuns(7)
	hub.SetChecks("")
	c.settle()
	c.settle()
	require.Equal(t, outbox.Absent, c.Status().Pulls[0].CI)
	hub.SetChecks("failure")
	c.settle()
	require.Contains(t, c.Status().Pulls[0].Problem, `fails the check "build"`)
}

func TestACreateWhoseAnswerIsLostIsFound(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	var creates atomic.Int32
	hub.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		switch {
		case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls"):
			creates.Add(1)
			serve(httptest.NewRecorder())
			w.WriteHeader(http.StatusGatewayTimeout)
		case r.URL.Query().Get("state") == "open": // as if the list lagged
			_, _ = w.Write([]byte("[]"))
		default:
			serve(w)
		}
	})
	c.prove("B:c")
	c.settle()
	require.EqualValues(t, 1, creates.Load())
	require.Equal(t, outbox.Opened, c.Status().Pulls[0].State)
}

func TestRefusalsAreToldApart(t *testing.T) {
	hub, c := onGitHub(t, forge.Lake())
	for name, test := range map[string]struct {
		answer func(http.ResponseWriter)
		wait   time.Duration
		denied bool
	}{
		"primary, by a clock a day ahead": {wait: 20 * time.Minute, answer: func(w http.ResponseWriter) {
			theirs := time.Now().Add(24 * time.Hour)
			w.Header().Set("Date", theirs.UTC().Format(http.TimeFormat))
			githubtest.RateLimit(w, theirs.Add(20*time.Minute))
		}},
		"secondary": {wait: 90 * time.Second, answer: func(w http.ResponseWriter) { githubtest.SecondaryRateLimit(w, 90) }},
		"bare 429":  {wait: time.Minute, answer: func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) }},
		"outage":    {answer: func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) }},
		"revoked, and echoed": {denied: true, answer: func(w http.ResponseWriter) {
			http.Error(w, `{"message": "ghp_secret_of_first is bad"}`, http.StatusUnauthorized)
		}},
	} {
		hub.Intercept(func(_ string, w http.ResponseWriter, _ *http.Request, _ func(http.ResponseWriter)) { test.answer(w) })
		before := crdt.At(time.Now())
		failure := c.driver.Do(t.Context(), outbox.Call{Kind: outbox.Look}).Failure
		require.Equal(t, test.denied, failure.Denied, name)
		require.NotContains(t, failure.Message, "ghp_", name)
		if test.wait == 0 {
			require.Zero(t, failure.Limited, name)
		} else {
			require.WithinRange(t, failure.Limited.Add(-test.wait).Std(), before.Std(), time.Now(), name)
		}
	}
}

func TestANewTokenFromGHIsPickedUp(t *testing.T) {
	hub := githubtest.New(t, files)
	clone, env := hub.Fork("first")
	bin := t.TempDir()
	signIn := func(token string) {
		require.NoError(t, os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\necho "+token+"\n"), 0o700))
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	token := env["GH_TOKEN"]
	delete(env, "GH_TOKEN")
	signIn(token)
	c := contribute(t, clone, env, forge.Lake())

	hub.Revoke("first", true)
	signIn("")
	c.prove("B:c")
	c.settle()
	require.True(t, c.Denied())
	require.Contains(t, fmt.Sprint(c.reports), "gh auth login")

	hub.Revoke("first", false)
	signIn(token)
	for range 20 {
		c.settle()
	}
	require.Len(t, hub.Pulls(githubtest.Open), 1)
}

func TestAPlainRemoteGetsOneBranchPerFile(t *testing.T) {
	upstream := gittest.New(t, files)
	first := contribute(t, gittest.Clone(t, upstream.Dir), nil, forge.Lake())
	second := contribute(t, gittest.Clone(t, upstream.Dir), nil, forge.Lake())
	branches := func() []string {
		return strings.Fields(gittest.Run(t, upstream, "branch", "--list", "--format=%(refname:short)", "qedmesh/*"))
	}
	first.prove("A:a")
	first.settle()
	second.prove("A:a", "B:c")
	second.settle()
	require.Len(t, branches(), 2)
	require.Equal(t, "a: rfl\nb: sorry", gittest.Run(t, upstream, "show", branches()[0]+":A"))

	gittest.Run(t, upstream, "merge", "--quiet", "--ff-only", branches()[0])
	gittest.Commit(t, upstream, map[string]string{"B": "c: by hand\n"})
	first.settle()
	second.settle()
	require.Empty(t, branches())
}

// moved makes a pull request for A:a conflict, and leaves its goal open.
var moved = map[string]string{"A": "a: sorry -- to do\nb: sorry\n"}

func TestAPullRequestThatIsLeftInConflictIsReplaced(t *testing.T) {
	hub, gone := onGitHub(t, forge.Lake())
	gone.prove("A:a", "B:c")
	gone.settle()
	hub.Commit(moved)
	clone, env := hub.Fork("second")
	second := contribute(t, clone, env, forge.Lake())
	second.prove("A:a", "B:c")
	second.settle()
	require.Len(t, hub.Pulls(""), 2, "its node may yet rebase it")

	hub.Age(outbox.AbandonedAfter + time.Hour)
	second.settle()
	second.settle()
	pulls := hub.Pulls("")
	require.Len(t, pulls, 3, "the one that still merges is left alone")
	require.Equal(t, "Prove a in A", pulls[2].Title)

	hub.Comment(pulls[0].Number)
	hub.Comment(pulls[1].Number)
	second.settle()
	second.settle()
	require.Len(t, hub.Pulls(githubtest.Open), 3, "a comment does not make the replacement a duplicate")
	require.True(t, hub.Merge(pulls[2]))
}

func TestABranchThatIsLeftInConflictIsReplaced(t *testing.T) {
	upstream := gittest.New(t, files)
	t.Setenv("GIT_COMMITTER_DATE", time.Now().Add(-outbox.AbandonedAfter-time.Hour).Format(time.RFC3339))
	gone := contribute(t, gittest.Clone(t, upstream.Dir), nil, forge.Lake())
	gone.prove("A:a", "B:c")
	gone.settle()
	gittest.Commit(t, upstream, moved)
	second := contribute(t, gittest.Clone(t, upstream.Dir), nil, forge.Lake())
	second.prove("A:a", "B:c")
	second.settle()
	require.Len(t, second.Status().Pulls, 1)
	require.Equal(t, "Prove a in A", second.Status().Pulls[0].Title)
}
