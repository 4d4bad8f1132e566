package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/repair"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/node"
)

const (
	brokenBase = `def double (n : Nat) := 2 * n

theorem double_eq (n : Nat) : double n = n + n := by
  -- it was n + n
  rfl
`
	brokenUser = `import Work.Base

theorem len (l : List Nat) : (l ++ l).length = double l.length := by
  rw [List.length_append_old, double_eq] -- by the lemma
`
)

func TestRepairGetsPastWhatItCannotMend(t *testing.T) {
	t.Parallel()
	const forPeople = "\ndef limit : Nat := gone\n\ntheorem wrong (n : Nat) : double n = n := by\n  rfl\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	u := newUser(t, map[string]string{"Work/Base.lean": brokenBase + forPeople, "Work/User.lean": crlf(brokenUser)})
	u.run("repair", "Work/None.lean").fails(2, "Work/None.lean is not a Lean file of the project")

	planned := u.run("repair", "--diff", "--json", "--budget", "500ms", "Work/User.lean")
	require.Equal(t, 1, planned.status)
	require.Contains(t, planned.stdout, "+  rw [List.length_append, double_eq] -- by the lemma")
	require.Contains(t, planned.stdout, repair.NotNamed)
	require.NotContains(t, planned.stdout, "a/Work/Base.lean")
	require.Empty(t, u.git("status", "--porcelain"))

	partly := u.run("repair", "--budget", "500ms")
	require.Equal(t, 1, partly.status)
	line := 1 + slices.Index(strings.Split(u.read("Work/Base.lean"), "\n"), "def limit : Nat := gone") // below the repair
	require.Contains(t, partly.stdout, fmt.Sprintf("Work/Base.lean:%d:20: error: Unknown identifier `gone` (not in a proof)", line))
	require.Regexp(t, fmt.Sprintf(`Work/Base.lean:%d:3: error: .* \(the statement is false at n = 1`, line+3), partly.stdout)
	require.Contains(t, u.read("Work/Base.lean"), "  -- it was n + n\n")
	require.True(t, strings.HasSuffix(u.read("Work/Base.lean"), forPeople))
	require.Equal(t, crlf(strings.Replace(brokenUser, "_old", "", 1)), u.read("Work/User.lean"))

	u.write("Work/Base.lean", strings.TrimSuffix(u.read("Work/Base.lean"), forPeople))
	require.Contains(t, u.run("repair").must().stdout, "nothing to mend")
	u.lake("build", "--wfail").must()
}

func TestRepairDescribesEachErrorInOneLine(t *testing.T) {
	t.Parallel()
	at := project.Fault{Declaration: "len", Message: "omega could not prove the goal:\na possible counterexample"}
	require.Equal(t, "wrote a new proof of len, in 3 lines", describeRepair(repair.Repaired{Fault: at, Way: repair.Anew, Lines: 3}))
	require.Equal(t, "omega could not prove the goal (the statement is false at n = 1)",
		describeLeft(repair.Left{Fault: at, Reason: repair.False, Counterexample: "n = 1"}))
}

func TestThreeNodesRepairAProjectInOnePullRequest(t *testing.T) {
	t.Parallel()
	c := newCrew(t, map[string]string{
		"lakefile.toml":   "name = \"work\"\ndefaultTargets = [\"Work\"]\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n",
		"Work/Base.lean":  brokenBase,
		"Work/User.lean":  brokenUser,
		"Work/Apart.lean": "theorem half (n : Nat) : n + 0 = n ∧ 0 + n = n := by\n  constructor\n  · exact Nat.no_such_lemma n\n  · sorry\n",
	}, "first", "second", "third")
	// Each has a file of its own. The second one's is behind the first one's, and uses its theorem.
	mesh := []string{"--no-lan", "--listen", onLoopback}
	c.start("first", slices.Concat(mesh, []string{"--goal", "Work.Base:*"})...)
	c.running["first"].await(node.NoticeProved, 1)
	joining := slices.Concat(mesh, []string{"--invite", strings.TrimSpace(c.users["first"].run("invite").must().stdout)})
	c.start("second", slices.Concat(joining, []string{"--goal", "Work.User:*"})...)
	c.start("third", slices.Concat(joining, []string{"--goal", "Work.Apart:*"})...)
	c.until("there is a pull request", func() bool { return len(c.Pulls(githubtest.Open)) > 0 })

	pull := c.Pulls(githubtest.Open)[0]
	require.Equal(t, "Repair 3 proofs", pull.Title)
	for _, credit := range []string{"`Work.Base:double_eq`, found by `first`", "`Work.User:len`, found by `second`", "`Work.Apart:half`, found by `third`"} {
		require.Contains(t, pull.Body, credit)
	}
	require.True(t, c.Merge(pull))
	c.until("the branch is gone", func() bool { return len(c.Branches(pull.User)) == 0 })
	c.stop()
	require.Len(t, c.Pulls(""), 1)
	upstream := userIn(t, c.Main())
	upstream.lake("build", "--wfail").must()
	require.Equal(t, strings.Replace(brokenUser, "_old", "", 1), upstream.read("Work/User.lean"))
	require.Contains(t, upstream.read("Work/Apart.lean"), "  constructor\n  · ")
}
