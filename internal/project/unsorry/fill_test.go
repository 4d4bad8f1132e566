package unsorry

import (
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/verify"
)

const lakefile = `name = "unsorry"

[leanOptions]
autoImplicit = false

[[lean_lib]]
name = "UnsorryLibrary"
srcDir = "library"
globs = ["Unsorry.+"]

[[lean_lib]]
name = "UnsorryGoals"
globs = ["goals.+"]
`

func TestFromAGoalToItsFourFiles(t *testing.T) {
	r := newRepo(t)
	r.write("lakefile.toml", lakefile)
	r.goalOf("add-comm", "  aff≜-20\n", "-- The sorry is below.\ndef double (n : Nat) := n + n\n\ntheorem double_eq (n : Nat) (unused : 0 < n) : double n = 2 * n := by\n  sorry\n")
	r.goalOf("easy", "", "theorem easy (a b : Nat) : a + b = b + a := by\n  sorry\n")
	r.goalOf("twin", "", "theorem twin : 1 = 1 := by\n  sorry\n")
	r.goalOf("cut", "", "variable (n : Nat)\n\ntheorem cut : n = n := by\n  sorry\n")
	r.goalOf("older-lean", "", "theorem older : Nat.gone = 1 := by\n  sorry\n")
	// A suite's goal goes to the root library like any other.
	r.write("targets/suite/skeleton.aisp", "𝔸5.1.skeleton.suite@2026-01-02\n⟦Μ:Manifest⟧{top≜easy;toolchain≜leanprover/lean4:v4.24.0}\n⟦Ε⟧⟨⟩\n")
	r.write("library/Unsorry/Other.lean", "theorem twin : False := by\n  this module is never compiled\n")

	p := r.open(map[string]string{"UNSORRY_SOLVER": "ada", "UNSORRY_PROVIDER": "claude"})
	goals, _ := scan(t, p)
	subjects := map[crdt.Task]crdt.Subject{}
	for _, goal := range goals {
		subjects[goal.Task] = goal.Subject
		require.NotZero(t, goal.Header)
	}

	easy, err := p.Hole(t.Context(), project.Goal{Subject: subjects["easy"]})
	require.NoError(t, err)
	found, err := prover.Prover{Hole: easy}.Search(t.Context(), time.Minute)
	require.NoError(t, err)
	verdict, err := easy.Judge(t.Context(), found.Certificate, nil)
	require.NoError(t, err)
	require.Equal(t, verify.Accept, verdict.Outcome, verdict.Reason)
	verdict, err = easy.Place(t.Context(), []byte("rfl"), nil)
	require.NoError(t, err)
	require.Equal(t, verify.Reject, verdict.Outcome)
	_, err = p.Hole(t.Context(), project.Goal{Subject: crdt.Subject{Task: "easy"}})
	require.ErrorIs(t, err, lake.ErrNoGoal)

	t.Run("a goal that does not elaborate is reported and passed over", func(t *testing.T) {
		_, err := p.Hole(t.Context(), project.Goal{Subject: subjects["older-lean"]})
		require.ErrorAs(t, err, &project.UnusableError{})
		changed, problems := scan(t, p)
		require.Equal(t, []string{"older-lean"}, ids(changed))
		require.Contains(t, changed[0].Unfillable, "does not elaborate")
		require.Contains(t, problems[0], "Nat.gone")
	})

	proof := func(goal crdt.Task, source string) project.Proof {
		return project.Proof{Goal: subjects[goal], Source: []byte(source), Agent: "bob-9f00", Lane: "tactics", Spent: 2 * time.Second}
	}
	patch, err := p.Fill(t.Context(), []project.Proof{
		proof("easy", "omega"), proof("add-comm", "unfold double\nexact (Nat.two_mul n).symm"), proof("twin", "rfl"), proof("cut", "rfl"),
		proof("easy", "ome/- sorry -/ga"),
	})
	require.NoError(t, err)
	require.Equal(t, []crdt.Task{"easy", "add-comm"}, patch.Filled, patch.LeftOut)
	require.Contains(t, patch.LeftOut[0].Reason, "Other.lean also declares twin")
	require.Contains(t, patch.LeftOut[1].Reason, "the binding that unsorry's Gate A generates does not build")
	require.Contains(t, patch.LeftOut[2].Reason, `refuses "sorry" in a proof`)

	var folders []string
	for _, edit := range patch.Edits[:4] {
		folders = append(folders, path.Dir(edit.Path))
	}
	require.Equal(t, []string{modulesDir, indexDir, goalsDir, runsDir}, folders)
	require.Len(t, patch.Edits, 8)
	require.NoError(t, patch.Write(r.root))
	require.Equal(t, "theorem easy (a b : Nat) : a + b = b + a := by\n  omega\n", r.read("library/Unsorry/Easy.lean"))
	require.Contains(t, r.read("library/Unsorry/AddComm.lean"), ":= by\n  have _ := unused\n  unfold double\n")
	require.Contains(t, r.read("goals/add-comm.aisp"), "aff≜-19")
	require.Contains(t, r.read(patch.Edits[1].Path), "{solver≜ada; agent≜bob-9f00; provider≜lean; model≜omega; attempts≜1; solve_s≜2}")
	require.Regexp(t, `^proof-runs/easy\.bob-9f00\.\d{8}t\d{12}z-[0-9a-f]{8}\.aisp$`, patch.Edits[3].Path)

	goals, _ = scan(t, r.open(nil))
	require.Equal(t, []string{"cut", "older-lean", "twin"}, ids(goals))
}

func TestNoWorkGoesToAGoalThatGateACannotRead(t *testing.T) {
	r := newRepo(t)
	r.goalOf("cut", "", "theorem cut : let n := 1; n = 1 := by\n  sorry\n")
	p := r.open(nil)
	goals, _ := scan(t, p)
	_, err := p.Hole(t.Context(), project.Goal{Subject: goals[0].Subject})
	require.ErrorContains(t, err, "no proof of it can merge")
	require.Nil(t, p.workspace, "Lean was not started")
	goals, _ = scan(t, p)
	require.Contains(t, goals[0].Unfillable, "Gate A")

	for signature, cut := range map[string]bool{
		": have n := 1; n = 1": true, "(n : Nat := 1) : n = n": true, ": f (n := 1) = 1": true, ": { a := 1 } = s": true,
		"(outlet have_it : Nat) : outlet = have_it": false, ": (0, 1).1 = 0": false,
	} {
		s, err := parseStatement("def a := 1\ntheorem t " + signature + " := by\n  have h := a\n  sorry\n")
		require.NoError(t, err)
		require.Equal(t, cut, s.cutByGate(), signature)
	}
}

func TestAModuleGetsAnotherNameWhenItsOwnIsOfNoUse(t *testing.T) {
	r := newRepo(t)
	r.goal("a-b1", "")
	r.write("library/Unsorry/AB1.lean", "")
	p := r.open(nil)
	require.Equal(t, "AB2", p.freeStem("a-b2", statement{}))
	for _, goal := range []crdt.Task{"a-b-1", "1983-p9", "key-binding"} {
		require.Equal(t, spareStem(statement{}), p.freeStem(goal, statement{}))
	}
}

func TestARunCountsAModelsAttempts(t *testing.T) {
	third := creditFor(project.Proof{Agent: "ada", Lane: "claude/opus", Retries: 2})
	require.Contains(t, string(runRecord("g", "proved", "∅", third, time.Time{}).After), "attempts≜3;")
}
