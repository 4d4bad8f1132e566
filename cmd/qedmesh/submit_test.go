package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func commutes(name, proof string) string {
	return fmt.Sprintf("theorem %s (a b : Nat) : a + b = b + a := by\n  %s\n\n", name, proof)
}

// Each outside call is met once by kill -9 before it arrives, and once after it
// has taken effect.
var outsideCalls = []string{"user", "project", "fetch", "pulls", "push", "create", "check-runs", "rebase", "edit", "close", "delete"}

func TestThreeForksMergeEveryGoalOnceWhateverBreaks(t *testing.T) {
	t.Parallel()
	c := newCrew(t, map[string]string{
		"lakefile.toml": "name = \"work\"\ndefaultTargets = [\"Work\"]\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n",
		"Work/A.lean":   commutes("a1", "sorry") + commutes("a2", "sorry"),
		"Work/B.lean":   commutes("b", "sorry"),
		"Work/C.lean":   commutes("c", "sorry"),
	}, "first", "second", "third")
	var peeked, planned atomic.Bool
	c.Intercept(func(user string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		switch call := callOf(r); {
		case user == "":
			serve(w)
		case call == "pulls" && !planned.Load(): // or a slow machine would put one file's proofs in two pull requests
			githubtest.RateLimit(w, time.Now().Add(time.Second))
		case c.deal("rate limit " + call):
			githubtest.RateLimit(w, time.Now().Add(time.Second))
		case c.deal("secondary limit " + call):
			githubtest.SecondaryRateLimit(w, 1)
		case c.deal("kill before " + call):
			c.kill(user)
			panic(http.ErrAbortHandler)
		case c.deal("kill after " + call):
			serve(httptest.NewRecorder())
			c.kill(user)
			panic(http.ErrAbortHandler)
		case c.deal("lose the answer to " + call):
			unanswered(serve)
		case c.deal("revoke at " + call):
			c.Revoke(user, true)
			serve(w)
		default:
			if p, _ := c.process(user); call == "create" {
				peeked.Store(true)
				if found := tokenLeaks(int32(p.command.Process.Pid)); found != nil {
					t.Errorf("the token shows in %q", found)
				}
			}
			serve(w)
		}
	})
	open := func(count int) func() bool { return func() bool { return len(c.Pulls(githubtest.Open)) == count } }

	mesh := []string{"--no-lan", "--listen", onLoopback}
	c.start("first", slices.Concat(mesh, []string{"--goal", "Work.A:*"})...)
	c.running["first"].await(node.NoticeProved, 2)
	joining := slices.Concat(mesh, []string{"--invite", strings.TrimSpace(c.users["first"].run("invite").must().stdout)})
	for _, call := range outsideCalls {
		c.plan("kill before "+call, "kill after "+call)
	}
	c.plan("lose the answer to create", "rate limit pulls", "secondary limit create", "secondary limit close")
	planned.Store(true)
	c.start("second", slices.Concat(joining, []string{"--goal", "Work.B:*"})...)
	c.start("third", slices.Concat(joining, []string{"--goal", "Work.[CD]:*"})...)
	c.until("every goal has a pull request", open(3))
	require.True(t, slices.ContainsFunc(c.Pulls(""), func(pull githubtest.Pull) bool { return pull.Title == "Prove 2 goals in Work.A" }))

	c.Commit(map[string]string{
		"Work/A.lean": commutes("a1", "exact Nat.add_comm a b") + commutes("a2", "sorry"),
		"Work/B.lean": commutes("b", "exact Nat.add_comm a b"),
	})
	c.until("a person's proofs have won", func() bool {
		shrunk := func(pull githubtest.Pull) bool { return pull.Title == "Prove a2 in Work.A" }
		return open(2)() && slices.ContainsFunc(c.Pulls(githubtest.Open), shrunk) && len(c.Branches("second")) == 0 && len(c.undealt()) == 0
	})

	// The third proves a new goal and loses its token, so the first adopts the proof.
	c.kill("first")
	c.start("first", append(c.args["first"], "--adopt-after", "1s")...)
	c.plan("revoke at push")
	c.Commit(map[string]string{"Work/D.lean": commutes("d", "sorry")})
	c.until("the proof is adopted", open(3))
	adopted := c.Pulls(githubtest.Open)[2]
	require.Equal(t, "first", adopted.User)
	require.Contains(t, adopted.Body, "`Work.D:d`, found by `third`")
	c.Revoke("third", false)

	for _, pull := range c.Pulls(githubtest.Open) {
		require.True(t, c.Merge(pull))
	}
	c.until("the branches are gone", func() bool { return len(c.Branches("first"))+len(c.Branches("third")) == 0 })
	c.stop()
	require.True(t, peeked.Load())
	require.Len(t, c.Pulls(""), 4)
	require.Len(t, c.Pulls(githubtest.Merged), 3)
	upstream := userIn(t, c.Main())
	require.NotContains(t, upstream.lake("build", "--wfail").must().stdout, "sorry")
}

func TestAfterAPartitionEachForkClosesItsOwnDuplicate(t *testing.T) {
	t.Parallel()
	names := []string{"first", "second", "third"}
	c := newCrew(t, unsorryFiles(map[string]int{"g": 0}), names...)
	c.OpenPull("upstream", "prove(g-s2): t by someone")
	c.OpenPull("upstream", "prove(g2): t by someone")
	// The three share no mesh, and each has had its last look before any pull request opens.
	var arriving sync.WaitGroup
	arriving.Add(len(names))
	c.plan(names...)
	c.Intercept(func(user string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if callOf(r) == "create" && c.deal(user) {
			arriving.Done()
			arriving.Wait()
		}
		serve(w)
	})
	for _, name := range names {
		c.start(name)
	}
	c.until("two have closed theirs", func() bool { return len(c.Pulls(githubtest.Closed)) == 2 })
	for _, closed := range c.Pulls(githubtest.Closed) {
		require.Equal(t, closed.User, closed.ClosedBy)
		require.Contains(t, closed.Body, "it duplicates #3")
	}

	winner := c.Pulls(githubtest.Open)[2]
	require.Equal(t, "prove(g): t_g by "+winner.User, winner.Title)
	require.Regexp(t, `^feature/goal-g-prove-`+winner.User+`-[0-9a-f]{6}$`, winner.Branch)
	require.Regexp(t, `^goals/g.aisp\nlibrary/Unsorry/G.lean\nlibrary/index/\w+.aisp\nproof-runs/g\.\S+.aisp$`,
		gittest.Run(t, c.Repo(winner.User), "diff", "--name-only", "main", winner.Branch))
	require.Contains(t, gittest.Run(t, c.Repo(winner.User), "show", winner.Branch), "solver≜"+winner.User)
	require.True(t, c.Merge(winner))
	c.running[winner.User].await(node.NoticeMerged, 1)
	require.Equal(t, outbox.NewWaste(2, 3), decode[outbox.Status](c.users[winner.User].run("submit", "--json")).Waste)
	c.stop()
	require.Len(t, c.Pulls(""), 5)
}

func TestRunUntilIdleSubmitsBeforeItEnds(t *testing.T) {
	t.Parallel()
	c := newCrew(t, unsorryFiles(map[string]int{"g": 0}), "first")
	u := c.users["first"]
	c.Revoke("first", true)
	u.run("run", "--submit").fails(2, "gh auth login")
	c.Revoke("first", false)

	c.SetRuns(-1)
	require.Contains(t, u.run("run", "--submit", "--until-idle").must().stdout, "g: upstream's CI runs could not be counted")
	c.SetRuns(0)
	require.Contains(t, u.run("run", "--submit", "--until-idle").must().stdout, "/pull/1  prove(g): t_g by ")
	require.Len(t, c.Pulls(""), 1)
}

func TestSubmitPushesABranchToAPlainRemote(t *testing.T) {
	t.Parallel()
	const notes = "-- notes\n\n\n"
	upstream := newUser(t, map[string]string{"Work/A.lean": notes + commutes("a", "sorry")})
	upstream.run("submit").fails(2, "git remote add origin")
	u := upstream.fork()
	u.write("Work/A.lean", "-- private "+notes+commutes("a", "sorry")+commutes("unpushed", "sorry"))

	// Beside a node that does not submit, and then with none, after the holes were filled here.
	running := u.start("run")
	running.await(node.NoticeProved, 2)
	pushed := decode[outbox.Status](u.run("submit", "--json")).Pulls
	require.Len(t, pushed, 1)
	running.interrupt()
	u.run("apply").must()
	require.Contains(t, u.run("submit").must().stdout, "branch "+pushed[0].Branch+"  Prove a in Work.A")

	upstream.git("merge", "--ff-only", pushed[0].Branch)
	require.NotRegexp(t, "private|unpushed|sorry", upstream.read("Work/A.lean"))
	require.Contains(t, u.run("submit").must().stdout, "no proof left to submit")
	require.Equal(t, "* main\n", upstream.git("branch"))
}

func TestASubmittingNodeWaitsOutAPauseAndAnOutage(t *testing.T) {
	t.Parallel()
	c := newCrew(t, unsorryFiles(nil), "first")
	u := c.users["first"]
	var requests atomic.Int32
	c.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		requests.Add(1)
		if c.deal("down") {
			w.WriteHeader(http.StatusBadGateway)
		} else if c.deal("limit " + callOf(r)) {
			githubtest.RateLimit(w, time.Now().Add(time.Second))
		} else {
			serve(w)
		}
	})
	c.plan("down")
	u.run("run", "--submit", "--until-idle").fails(3, "502")

	u.run("pause").must()
	requests.Store(0)
	c.plan("down", "limit user")
	running := u.start("run", "--submit", "--follow-interval", "50ms")
	running.await(daemon.NoticePaused, 1)
	require.True(t, u.status().Paused)
	require.Zero(t, requests.Load())

	u.run("resume").must()
	running.await(node.NoticeWarning, 2)
	require.Regexp(t, "502.*trying again", running.seen(node.NoticeWarning)[0].Detail)
	require.Regexp(t, "rate limit.*trying again", running.seen(node.NoticeWarning)[1].Detail)
	u.run("goals").must()

	u.run("pause").must()
	u.run("submit").fails(3, "paused")
	running.interrupt()
}

func TestSubmitTrustsTheAnchorsOfTheNodeBesideIt(t *testing.T) {
	t.Parallel()
	site := startAnchor(newUser(t, map[string]string{"Work/A.lean": commutes("a", "sorry"), "qedmesh.toml": "[leases]\nstrict = ['*']\n"}))
	member := site.fork()
	member.start("run", "--invite", site.invitation()).await(node.NoticeProved, 1)
	require.Len(t, decode[outbox.Status](member.run("submit", "--json")).Pulls, 1)
}

func TestCommandsTrustTheAnchorsOfTheLastRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, unsorryFiles(nil))
	const unknown = "knows of no anchor"
	u.run("run", "--until-idle", "--anchor", strings.TrimSpace(u.fork().run("lease", "key").must().stdout)).must()
	require.NotContains(t, u.run("lease", "inspect", "g").stderr, unknown)
	u.run("run", "--until-idle").must()
	require.NotContains(t, u.run("lease", "inspect", "g").stderr, unknown)
	u.run("run", "--until-idle", "--anchor", "none").must()
	u.run("lease", "inspect", "g").fails(2, unknown)
}
