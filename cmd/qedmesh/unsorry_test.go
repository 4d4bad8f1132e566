package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// unsorryFiles returns an unsorry repository of easy goals, given each one's affinity.
func unsorryFiles(affinities map[string]int) map[string]string {
	files := map[string]string{"lakefile.toml": `name = "unsorry"
[[lean_lib]]
name = "UnsorryLibrary"
srcDir = "library"
globs = ["Unsorry.+"]
[[lean_lib]]
name = "UnsorryGoals"
globs = ["goals.+"]
`}
	for id, affinity := range affinities {
		files["goals/"+id+".lean"] = fmt.Sprintf("theorem t_%s (a b : Nat) : a + b = b + a := by\n  sorry\n", strings.ReplaceAll(id, "-", "_"))
		files["goals/"+id+".aisp"] = fmt.Sprintf("𝔸5.1.goal.%s@2026-01-02\nγ≔unsorry.goal\n⟦Ω:Goal⟧{\n  id≜%[1]s\n  phase≜prove\n  status≜open\n}\n"+
			"⟦Λ:Artifact⟧{\n  sha≜∅\n  aff≜%d\n}\n⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩\n", id, affinity)
	}
	return files
}

func newContributor(t *testing.T, affinities map[string]int) *user {
	u := newUser(t, unsorryFiles(affinities))
	u.env = append(u.env, "HOME="+u.home)
	return u
}

func (u *user) goalOrder(args ...string) (ids []crdt.Task) {
	u.t.Helper()
	for _, goal := range decode[[]node.Listing](u.run(append([]string{"goals", "--json"}, args...)...)) {
		ids = append(ids, goal.ID)
	}
	return ids
}

func TestUnsorrysGoalsAreListedWithoutLean(t *testing.T) {
	t.Parallel()
	// By cksum, a and aime-1983-p9 are in shard 6, as is the agent bob-9f00.
	u := newContributor(t, map[string]int{"b": 0, "c": 1, "aime-1983-p9": -5, "d": -6, "a": -20})
	u.write("lean-toolchain", "leanprover/lean4:v4.0.0\n")
	u.write("goals/broken.aisp", "𝔸5.1.goal.broken@2026-01-02\n\n⟦Ω:Goal⟧{id≜broken")
	require.Contains(t, u.run("goals").must().stderr, "goals/broken.aisp: line 3")

	require.Equal(t, []crdt.Task{"c", "b", "aime-1983-p9", "d", "a"}, u.goalOrder("--shards", "1"))
	u.env = append(u.env, "UNSORRY_AGENT_ID=bob-9f00")
	require.Equal(t, []crdt.Task{"aime-1983-p9", "c", "b", "a", "d"}, u.goalOrder())
	u.env = append(u.env, "UNSORRY_FORK_SHARDS=1")
	require.Equal(t, []crdt.Task{"c", "b", "aime-1983-p9", "d", "a"}, u.goalOrder())
	u.env = append(u.env, "UNSORRY_SOLVER=not a handle")
	u.run("goals").fails(2, "UNSORRY_SOLVER")
}

func TestAContributorMovesFromTheBashAgent(t *testing.T) {
	t.Parallel()
	u := newContributor(t, map[string]int{"g": -20, "g-s1": -20, "g2": -20})
	u.env = append(u.env, "UNSORRY_SOLVER=ada", "UNSORRY_PROVIDER=claude")
	home := userIn(t, u.home)
	home.write(".unsorry/agent-id", "another-machine-1a2b\n")
	home.write("locks/goal-g.lock/pid", fmt.Sprintln(os.Getpid(), "Sat Jan 2 02:27:51 2027"))

	run := u.start("run", "--until-idle", "--goal", "g", "--workers", "1")
	run.await(node.NoticeProved, 1)
	first := run.seen(node.NoticeProved)[0]
	require.EqualValues(t, "g-s1", first.Goal, "every goal is under the threshold, and the bash agent holds g")
	require.Contains(t, run.seen(node.NoticeWarning)[0].Detail, "made on another machine")
	require.NotEqual(t, "another-machine-1a2b", first.Agent)
	require.NoError(t, os.RemoveAll(filepath.Join(u.home, "locks/goal-g.lock")))
	summary := run.wait()
	require.Equal(t, [2]int{2, 2}, [2]int{summary.Goals, summary.Proved})

	u.env = append(u.env, "UNSORRY_SOLVER=")
	require.Contains(t, u.run("apply", "--diff").must().stderr, "UNSORRY_SOLVER", "with no handle it warns")
	u.env = append(u.env, "UNSORRY_SOLVER=ada")
	u.run("apply").must()
	require.Len(t, strings.Fields(u.git("ls-files", "--modified", "--others", "--exclude-standard")), 8)
	require.Contains(t, u.git("grep", "--untracked", "-h", "Provenance", "library"), "solver≜ada; agent≜"+first.Agent+"; provider≜lean;")
	require.Equal(t, []crdt.Task{"g2"}, u.goalOrder())
}
