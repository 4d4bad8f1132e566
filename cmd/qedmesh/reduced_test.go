package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
)

const openLemma = "opaque f : Nat → Nat\ntheorem hard (n : Nat) : f n ≤ n := sorry\ntheorem corollary : f 0 ≤ 0 := sorry\n"

func TestAProofFromAnOpenLemmaIsKeptAndGoesUpstreamOnlyOnRequest(t *testing.T) {
	t.Parallel()
	c := newCrew(t, map[string]string{
		"lakefile.toml": "name = \"work\"\ndefaultTargets = [\"Work\"]\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n",
		"Work/A.lean": openLemma + `opaque g : Nat → Nat
theorem said (a b : Nat) (h : a < b) : g a = b := sorry
theorem again (y x : Nat) (h : y > x) : y = g x := sorry
opaque k : Nat → Nat
theorem wrong (n m : Nat) : n ≤ m := sorry
theorem other (n : Nat) : k n ≤ n := sorry
`,
	}, "ann")
	u, reduction := c.users["ann"], []project.Reduction{{Task: "Work.A:corollary", RestsOn: []crdt.Task{"Work.A:hard"}}}
	// No lemma is attempted, so only the search itself can find out that one is false.
	summary := u.start("run", "--until-idle", "--budget", "1s", "--goal", "corollary", "--goal", "again", "--goal", "other").wait()
	require.Equal(t, reduction, summary.Reduced, "neither a restatement nor a false lemma is rested on")
	require.Zero(t, summary.Proved)
	require.Contains(t, u.run("show", "corollary").must().stdout, "it rests on Work.A:hard")

	plain := decode[applied](u.run("apply", "--diff", "--json").must())
	require.Empty(t, plain.Filled)
	require.Contains(t, plain.LeftOut[0].Reason, "--reduced")

	u.run("submit").must()
	require.Empty(t, c.Pulls(""))
	u.run("submit", "--reduced").must()
	pull := c.Pulls(githubtest.Open)[0]
	require.Equal(t, "Prove corollary in Work.A from open lemmas", pull.Title)
	require.Contains(t, pull.Body, "`Work.A:corollary` rests on `Work.A:hard`")
	require.NotContains(t, pull.Body, `"Work.A:corollary"`, "by its marker a node would count the goal as submitted")

	u.write("qedmesh.toml", "version = 1\n[proofs]\nreduced = true\n")
	require.Equal(t, reduction, decode[applied](u.run("apply", "--json").must()).Reduced)
	require.NotContains(t, u.read("Work/A.lean"), "f 0 ≤ 0 := sorry")

	c.Commit(map[string]string{"Work/A.lean": strings.Replace(openLemma, "f n ≤ n", "f n ≤ n + 1", 1)})
	u.run("submit").must()
	require.Empty(t, c.Pulls(githubtest.Open), "its lemma has been restated")
}

func TestAReleasedNodeNeitherCountsNorRejectsAReduction(t *testing.T) {
	t.Parallel()
	binary, err := exec.LookPath(os.Getenv("TEST_RELEASED_QEDMESH"))
	need.That(t, "a released qedmesh in TEST_RELEASED_QEDMESH", err)
	ours := newUser(t, map[string]string{"Work/A.lean": openLemma + "theorem easy : 1 = 1 := sorry\n"})
	theirs := ours.fork()
	theirs.wrap = []string{"sh", "-c", `shift; exec "$0" "$@"`, binary} // in place of our program
	founding, invite := ours.found(onLoopback, "--no-lan", "--budget", "1s", "--goal", "corollary")
	founding.await(node.NoticeReduced, 1)
	joining := theirs.member("--no-lan", "--listen", onLoopback, "--invite", invite, "--goal", "Work.A:easy")
	founding.await(node.NoticeAccepted, 1)
	theirs.watch(func(status daemon.Status) bool { return status.Digest == ours.peek().Digest && status.Checks == 0 })
	require.Equal(t, 1, theirs.peek().Proved())
	require.Empty(t, joining.seen(node.NoticeRejected))
}
