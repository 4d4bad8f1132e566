package lake

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// TestHoles shares one unbuilt copy of testdata/holes, and its warm workers.
func TestHoles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/holes")))
	c := open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true})
	c.scan(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"every kind is found", c.testKinds},
		{"unfillable ones say why", c.testUnfillable},
		{"a tainted statement names its blocker", c.testBlocked},
		{"a broken file costs only its own goals", c.testBroken},
		{"no open theorem is used", c.testOpenTheorems},
		{"recursive theorems", c.testRecursion},
		{"module visibility", c.testModules},
		{"neighbours are left alone", c.testNeighbours},
		{"source stays in its hole", c.testEscapes},
		{"a certificate serves its own goal only", c.testJudge},
		{"every kind is filled", c.testFillKinds},
	} {
		t.Run(test.name, test.run)
	}
}

func (c *checkout) testKinds(t *testing.T) {
	var ids []string
	for _, goal := range c.seen["Holes/Kinds.lean"].Goals {
		require.Empty(t, goal.Unfillable+string(goal.Blocker), goal.Task)
		ids = append(ids, regexp.MustCompile(`^Holes.Kinds:|[0-9a-f]{6}$`).ReplaceAllString(string(goal.Task), ""))
	}
	require.Equal(t, []string{
		"byTactic", "byTerm", "admitted", "inner#", "inner#", "argument#", "crowded#", "crowded#", "several#", "example#",
		"Outer.hidden", "Outer.universes", "example#", "Outer.proof_1",
		"half#", "instSmallOfNatNat#", "log2#", "sumTo#", "sumTo.go#", "withLet#",
		"withMatch", "calculated#", "calculated#",
	}, ids)
	goal := c.goal(t, "Holes.Kinds:byTactic")
	require.Equal(t, "∀ (a b : Nat), a + b = b + a", goal.Statement)
	require.Equal(t, 5, goal.Line)

	// Kimina #73: neither the import nor the sorry in the opening comment counts.
	require.Len(t, c.seen["Holes/Kimina.lean"].Goals, 1)
	c.prove(t, c.goal(t, "Holes.Kimina:real"))
}

func (c *checkout) testUnfillable(t *testing.T) {
	for name, reason := range map[string]string{
		"data": "stands for data", "metavariable": "metavariable", "stopped": "`stop`", "wanted": "`proof_wanted`",
	} {
		goal := c.goal(t, "Holes.Unfillable:"+name)
		require.Contains(t, goal.Unfillable, reason)
		require.Equal(t, node.Result{Lesson: goal.Unfillable}, c.attempt(t, goal))
	}
}

func (c *checkout) testBlocked(t *testing.T) {
	for blocked, blocker := range map[string]string{
		"Unfillable:aboutData": "data", "Unfillable:aboutThird": "third", "Unfillable:aboutCountdown": "countdown",
		"Dependent:imported": "third",
	} {
		goal := c.goal(t, "Holes."+blocked)
		require.Equal(t, c.goal(t, "Holes.Unfillable:"+blocker).Task, goal.Blocker)
		require.Empty(t, goal.Unfillable)
		require.Equal(t, verify.Undecided, c.place(t, goal, "rfl").Outcome)
	}
	both := c.goals("Holes.Unfillable:inStatement")
	require.Len(t, both, 2)
	require.Equal(t, both[0].Task, both[1].Blocker)
	c.prove(t, both[0])
}

func (c *checkout) testBroken(t *testing.T) {
	require.Contains(t, c.seen["Holes/Broken.lean"].Problem, "3:38: Unknown identifier `nonsense`")
	require.True(t, c.goal(t, "Holes.Broken:mistyped").Broken)
	c.prove(t, c.goal(t, "Holes.Broken:healthy"))
	require.Empty(t, c.seen["Holes/Stranded.lean"].Problem)
	c.prove(t, c.goal(t, "Holes.Stranded:stranded"))
	require.Empty(t, c.seen["Holes/Kinds.lean"].Problem)
}

func (c *checkout) testOpenTheorems(t *testing.T) {
	c.fail(t, c.goal(t, "Holes.Circular:openLemma")) // not by the theorem itself
	user := c.goal(t, "Holes.Circular:leaning")
	result := c.fail(t, user)
	require.Empty(t, result.Source)
	require.Contains(t, result.Lesson, "openLemma, which is still open")
	requireRejected(t, c.place(t, user, "exact openLemma 3"), "sorry")
	require.Equal(t, "simp [-openSimp]", string(c.prove(t, c.goal(t, "Holes.Circular:besideOpenSimp")).Source))
}

func (c *checkout) testRecursion(t *testing.T) {
	step := c.goals("Holes.Circular:loop")[1]
	require.Equal(t, "∀ (n : Nat), secret (n + 1) < 3", step.Statement)
	c.fail(t, step)
	requireRejected(t, c.place(t, step, "exact loop (n + 1)"), "termination")

	recursive := c.goal(t, "Holes.Circular:recursive")
	stale := c.place(t, recursive, `fail "(kernel) unknown constant 'double.induct'"`)
	require.Equal(t, verify.Undecided, stale.Outcome, "that is the worker's fault, and the next one goes on")
	require.Equal(t, accepted, c.place(t, recursive, "have := recursive n\nsimp only [double]\nomega"))
	c.prove(t, recursive)
}

func (c *checkout) testModules(t *testing.T) {
	concealed := c.goal(t, "Holes.Module:aboutConcealed")
	c.fail(t, concealed)
	require.Equal(t, verify.Reject, c.place(t, concealed, "rfl").Outcome)
	for _, name := range []string{"aboutExposed", "zero", "privately"} {
		c.prove(t, c.goal(t, "Holes.Module:"+name))
	}
}

func (c *checkout) testNeighbours(t *testing.T) {
	last := c.goal(t, "Holes.Neighbours:last")
	requireRejected(t, c.place(t, last, "omega"), "changes the signature of last")
	c.fail(t, last)
	first := c.goal(t, "Holes.Neighbours:first")
	requireRejected(t, c.place(t, first, "exact Nat.lt_succ_of_lt positive"), "changes the signature of first")

	c.fill(t, c.prove(t, first), c.prove(t, c.goal(t, "Holes.Neighbours:one_eq")),
		c.prove(t, c.goal(t, "Holes.Neighbours:needless")), c.prove(t, c.goal(t, "Holes.Neighbours:twins")))
	filled := c.read(t, "Holes/Neighbours.lean")
	require.Contains(t, filled, "one = 1 := by rfl\n", "a term rfl would make it a dsimp lemma")
	require.Contains(t, filled, "n + 0 = n := by\n  have _ := h\n  rfl\n", "or Lean warns that h is unused")
	require.Contains(t, filled, "⟨by omega, by omega⟩")
	c.scan(t)
}

func (c *checkout) testEscapes(t *testing.T) {
	whole, pair := c.goal(t, "Holes.Kinds:byTactic"), c.goal(t, "Holes.Neighbours:pair")
	crowded, several := c.goals("Holes.Kinds:crowded")[0], c.goal(t, "Holes.Kinds:several")
	for _, source := range []string{
		"omega\ntheorem extra : True := trivial", "omega\n#eval 1", "omega /-", "omega\nwhere x := 1", "omega)\n(skip",
		"sorry", "admit", "skip", "native_decide", "run_tac pure ()", "set_option debug.skipKernelTC true in omega",
		"", "omega\r-- x", "omega -- \u202e", "\xff",
	} {
		require.Equal(t, verify.Reject, c.place(t, whole, source).Outcome, "%q", source)
	}
	requireRejected(t, c.place(t, pair, "omega, by omega⟩ --"), "not a tactic block")
	requireRejected(t, c.place(t, several, "exact Nat.le_mul_of_pos_left n (Nat.succ_pos 2)"), "mismatch")
	require.Equal(t, accepted, c.place(t, several, "skip; omega"))
	require.Equal(t, accepted, c.place(t, crowded, "all_goals omega"), "it is focused on its own goal")
	require.Equal(t, accepted, c.place(t, pair, "omega -- trivially"))
	require.Equal(t, accepted, c.place(t, whole, "\ufeff\r\n    skip\r\n\r\n    omega  \r\n"))
}

func (c *checkout) testJudge(t *testing.T) {
	own, other := c.goal(t, "Holes.Kinds:byTactic"), c.goal(t, "Holes.Kinds:byTerm")
	certificate := c.attempt(t, own).Certificate
	require.Equal(t, accepted, must(c.named(t, "Holes.Kinds:byTactic").Judge(t.Context(), certificate, nil))(t).Verdict)
	require.Equal(t, verify.Reject, must(c.named(t, "Holes.Kinds:byTerm").Judge(t.Context(), certificate, nil))(t).Outcome)

	own.Binding = other.Binding
	_, err := c.Hole(t.Context(), project.Goal{Subject: own.Subject})
	require.ErrorIs(t, err, ErrNoGoal)
}

// testFillKinds pads each proof to two lines, the harder case for a layout. It
// fills in two rounds, to see that the first renames nothing in the second.
func (c *checkout) testFillKinds(t *testing.T) {
	var rounds [2][]project.Proof
	goals := c.seen["Holes/Kinds.lean"].Goals
	for i, goal := range goals {
		proof := c.prove(t, goal)
		proof.Source = append([]byte("skip\n"), proof.Source...)
		rounds[i%2] = append(rounds[i%2], proof)
	}
	for _, round := range rounds {
		patch := c.fill(t, round...)
		require.Empty(t, patch.LeftOut)
		require.Len(t, patch.Filled, len(round))
	}
	c.scan(t)
	require.Empty(t, c.seen["Holes/Kinds.lean"].Goals)
	require.Empty(t, c.seen["Holes/Kinds.lean"].Problem)
}
