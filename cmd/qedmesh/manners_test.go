package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func TestSubmitKeepsToUpstreamsRulesAndLeavesPeopleTheirGoals(t *testing.T) {
	t.Parallel()
	const rules = "[proofs]\naxioms = [\"small\"]\n[goals]\nleave_alone = [\"exercise\"]\n[pull_requests]\nmax_proofs = 1\nmax_open = "
	others := commutes("claimed_one", "sorry") + commutes("exercise", "sorry")
	hub := githubtest.New(t, map[string]string{
		"lakefile.toml": manualProject["lakefile.toml"], ".gitignore": ".lake/\nlake-manifest.json\n", "qedmesh.toml": rules + "0",
		"Project/A.lean": commutes("edited", "sorry") + others,
		"Project/B.lean": "opaque size : Nat\naxiom small : size < 3\ntheorem free : size < 3 := sorry\n",
	})
	clone, env := hub.Fork("first")
	hub.Fork("ada")
	u := userIn(t, clone.Dir)
	for name, value := range env {
		u.env = append(u.env, name+"="+value)
	}
	hub.SetIssues(githubtest.Issue{Number: 9, Title: "Prove claimed_one", Assignee: "ada"})

	run := u.run("run", "--until-idle", "--follow", "--workers", "1").must()
	require.Contains(t, run.stdout, "Proved 2 of 4 goals.\nSkipped 2 goals")
	require.NotContains(t, run.stdout, "--budget")

	number := hub.Propose("ada", map[string]string{"Project/A.lean": commutes("edited", "omega") + others})
	waits := func() (reasons []string) {
		for _, wait := range decode[outbox.Status](u.run("submit", "--json").must()).Waiting {
			reasons = append(reasons, string(wait.Goal)+": "+wait.Reason)
		}
		return reasons
	}
	require.Contains(t, waits(), "Project.B:free: this fork is at its cap of 0 open pull requests")

	hub.Commit(map[string]string{"qedmesh.toml": rules + "5"})
	require.Equal(t, []string{"Project.A:edited: ada's pull request #1 touches it"}, waits())
	pulls := hub.Pulls(githubtest.Open)
	require.Len(t, pulls, 2)
	require.Equal(t, "Prove free in Project.B", pulls[1].Title)
	require.Contains(t, pulls[1].Body, "and the project's own `small`.\n\nMade by [qedmesh]")

	hub.End(number, githubtest.Closed, "ada")
	hub.SetIssues()
	summary := u.start("run", "--until-idle", "--submit", "--workers", "1").wait()
	require.Equal(t, 3, summary.Proved)
	require.Equal(t, daemon.Reserved, summary.Skipped[0].Reason)
	require.True(t, strings.HasSuffix(hub.Pulls(githubtest.Open)[1].Title, " in Project.A"))
}

func TestReviewAnnotatesTheGoalsThatAChangeTouches(t *testing.T) {
	t.Parallel()
	const old = "def limit := 10\ntheorem was_false : 2 < 1 := sorry\ntheorem small : limit < 11 := sorry\n"
	u := userIn(t, t.TempDir())
	u.write("a, b/lakefile.toml", manualProject["lakefile.toml"])
	u.write("a, b/Project/Old.lean", old)
	u.git("init", "-q", "-b", "trunk")
	u.git("add", ".")
	u.git("commit", "-q", "-m", "Add goals")
	u = u.fork()
	require.Equal(t, "The change touches no goal.\n", u.run("review").must().stdout)
	u.run("review", "--base", "nowhere").fails(2, "fetch-depth: 0")

	u.git("mv", "a, b/Project/Old.lean", "a, b/Project/Été.lean")
	u.write("a, b/Project/Été.lean", strings.Replace(old, "10", "20", 1))
	u.git("commit", "-q", "-a", "-m", "Raise the limit")
	u.write("a, b/Project/New.lean", "theorem «100%» (n : Nat) : n < n + 1 := sorry\r\n")
	u.env = append(u.env, "GITHUB_ACTIONS=true", "GITHUB_BASE_REF=trunk")
	said := u.run("review")
	require.Equal(t, 1, said.status, said.stdout+said.stderr)
	lines := strings.Split(said.stdout, "\n")
	require.Len(t, lines, 4, said.stdout)
	require.Regexp(t, `^::error file=a%2C b/Project/Été.lean,line=3,title=qedmesh%3A \S+%3Asmall is false::`, lines[0])
	require.Regexp(t, `^::notice file=a%2C b/Project/New.lean,line=1,title=[^:]*«100%25» has a proof::.*«100%25» has a proof.%0A\w+`, lines[1])
	require.Equal(t, "The change touches 2 goals: 1 refuted, 1 proved, 0 open, 0 blocked.", lines[2])
}
