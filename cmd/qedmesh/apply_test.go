package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// meddler is a module whose build runs the shell command in $MEANWHILE, as a user might in another terminal.
const meddler = `#eval show IO Unit from do
  if let some script ← IO.getEnv "MEANWHILE" then discard (IO.Process.run { cmd := "sh", args := #["-c", script] })
`

// applyWhile runs apply, and the script in the checkout while that builds a meddler.
func (u *user) applyWhile(script string) result {
	command := u.program("apply")
	command.Env = append(command.Env, "MEANWHILE=cd "+shellWord(u.dir)+" && "+script)
	return u.finish(command)
}

func TestApplyWritesOnlyIntoTheTreeThatItBuilt(t *testing.T) {
	t.Parallel()
	const goal = "import Work.Base\ntheorem small : limit < 5 := sorry\n"
	u := newUser(t, map[string]string{
		"Work/Base.lean": "def limit := 3\n", "Work/Goal.lean": goal, "Work/Top.lean": "import Work.Goal\n" + meddler,
		"Work/Broken.lean": "theorem fine : 1 = 1 := sorry\nexample : Nat := nonsense\n",
	})
	u.run("run", "--until-idle").must()

	u.applyWhile("echo 'def limit := 9' > Work/Base.lean").fails(1, "nothing was written", "Work/Base.lean changed")
	require.Equal(t, goal, u.read("Work/Goal.lean"))
	u.git("restore", ".")
	u.applyWhile("git switch -qc other").fails(1, "nothing was written", "from main to other")
	require.Empty(t, u.git("status", "--porcelain"))

	written := u.applyWhile("echo notes > README.md").must()
	require.Contains(t, written.stderr, "still fails: Work/Broken.lean: line 2: Unknown identifier `nonsense`")
	require.Contains(t, written.stdout, "Wrote 2 proofs into 2 files. The build still fails in 1 file")
	require.NotContains(t, u.read("Work/Goal.lean"), "sorry")
}

func TestApplyInUnsorryWritesOnlyIntoTheTreeThatItBuilt(t *testing.T) {
	t.Parallel()
	u := newContributor(t, map[string]int{"g": 0})
	u.env = append(u.env, "UNSORRY_SOLVER=ada")
	u.write("library/Unsorry/Base.lean", meddler)
	u.write("goals/g.lean", "import Unsorry.Base\n\n"+u.read("goals/g.lean"))
	u.git("add", ".")
	u.git("commit", "-qm", "Import the library")
	u.run("run", "--until-idle").must()

	require.NoError(t, os.RemoveAll(filepath.Join(u.dir, ".lake")))
	u.applyWhile("echo '# edited' >> lakefile.toml").fails(1, "nothing was written", "lakefile.toml changed")
	require.Equal(t, " M lakefile.toml\n", u.git("status", "--porcelain"))
}

func TestApplyReplacesAnUncommittedProofOnlyIfItIsNamed(t *testing.T) {
	t.Parallel()
	const old = "theorem old : 1 = 1 := by\r\n  exact gone\r\n"
	u := newUser(t, map[string]string{"Work/A.lean": "theorem typed : 2 = 2 := sorry\r\n" + old})
	const draft = "theorem typed : 2 = 2 := by\r\n  exact my_idea\r\ntheorem head? : 3 = 3 := my_idea\r\n"
	u.write("Work/A.lean", draft+old)
	u.run("run", "--until-idle", "--workers", "1").must()

	all := decode[applied](u.run("apply", "Work.*", "--json"))
	require.Equal(t, []crdt.Task{"Work.A:old"}, all.Filled)
	require.Len(t, all.LeftOut, 2)
	require.Contains(t, all.LeftOut[0].Reason, "not committed")
	require.Contains(t, u.read("Work/A.lean"), draft)
	require.ElementsMatch(t, []crdt.Task{"Work.A:typed", "Work.A:head?"}, decode[applied](u.run("apply", "typed", "Work.A:head?", "--json")).Filled)
}

func TestAGoalThatHasJustBeenFilledIsNotCountedAsOpen(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "theorem applied : 1 = 1 := sorry\n", "Work/B.lean": "theorem written : 2 = 2 := sorry\n"})
	u.start("run", "--workers", "1").await(node.NoticeProved, 2)
	for done, command := range [][]string{{"apply", "applied"}, {"prove", "written", "--write"}} {
		u.run(command...).must()
		goals := u.status().Goals
		require.Zero(t, goals[node.Open], command)
		require.Equal(t, 1-done, goals[node.Proved], command)
	}
}

func TestApplySuggestsNoSearchForAFalseGoal(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "theorem wrong (n : Nat) : n ≠ 1 := sorry\n"})
	require.Equal(t, "There is no proof to apply. `qedmesh run --until-idle` looks for some.\n", u.run("apply").must().stderr)
	require.Equal(t, 1, u.run("prove", "wrong").status)
	require.Equal(t, "There is no proof to apply. No goal is open, and `qedmesh goals --state refuted` lists those that are false.\n", u.run("apply").must().stderr)
}
