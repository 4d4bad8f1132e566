package lake

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

// TestAwkwardHoles shares one unbuilt copy of testdata/awkward, and its warm workers.
func TestAwkwardHoles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/awkward")))
	c := open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true})
	c.scan(t)
	for path, file := range c.seen {
		require.Empty(t, file.Problem, path)
	}
	t.Run("a hole states all its cases", c.testCases)
	t.Run("what cannot be filled says why", c.testHidden)
	t.Run("a sample in a doc comment is no goal", c.testSamples)
	t.Run("the project's tactics get temporary files", c.testTemporaryFiles)
	t.Run("a suspect theorem gets a note", c.testNotes)
	t.Run("all are proved", c.testAwkwardProofs)
}

func (c *checkout) testCases(t *testing.T) {
	for name, cases := range map[string]int{"sharedTerm": 2, "sharedTactic": 2, "sharedArgument": 2, "climb": 3} {
		require.Len(t, strings.Split(c.goal(t, "Awkward.Proved:"+name).Statement, "; "), cases, name)
	}
	shared := c.goal(t, "Awkward.Proved:sharedTerm")
	requireRejected(t, c.place(t, shared, "exact .inl Nat.zero_lt_two"), "mismatch")
	requireRejected(t, c.place(t, shared, "first | exact .inl Nat.zero_lt_two | sorry"), "sorry")
}

func (c *checkout) testAwkwardProofs(t *testing.T) {
	var proofs []project.Proof
	for _, goal := range c.seen["Awkward/Proved.lean"].Goals {
		t.Run(string(goal.Task), func(t *testing.T) { proofs = append(proofs, c.prove(t, goal)) })
	}
	require.Len(t, proofs, 16)
	require.Empty(t, c.fill(t, proofs...).LeftOut)
	for line := range strings.Lines(c.read(t, "Awkward/Proved.lean")) {
		require.True(t, strings.HasPrefix(line, "macro") || !strings.Contains(line, "sorry"), line)
	}
}

func (c *checkout) testHidden(t *testing.T) {
	for name, reason := range map[string]string{
		"Borrower:byTactic": "a macro hides", "Borrower:byTerm": "a macro hides",
		"Borrower:idle": "default tactic", "Borrower:three": "default tactic",
		"Borrower:dial":  "a copy of the `sorry` at line 13 of Awkward.Lender",
		"Lender:beside":  "a macro hides",
		"Lender:stopped": "`stop` hides",
		"Lender:applied": "`sorryAx`",
		"Lender:inGrind": "`grind =>`",
	} {
		t.Run(name, func(t *testing.T) {
			goals := c.goals("Awkward." + name)
			require.NotEmpty(t, goals)
			require.Contains(t, goals[0].Unfillable, reason)
		})
	}
	require.Len(t, c.seen["Awkward/Borrower.lean"].Goals, 5)
	require.Equal(t, accepted, c.place(t, c.goals("Awkward.Lender:beside")[1], "rfl"))
}

func (c *checkout) testSamples(t *testing.T) {
	require.Len(t, c.seen["Awkward/Samples.lean"].Goals, 1)
	require.Equal(t, accepted, c.place(t, c.goal(t, "Awkward.Samples:real"), "rfl"))
}

func (c *checkout) testTemporaryFiles(t *testing.T) {
	goal := c.goal(t, "Awkward.Solver:both")
	require.Equal(t, accepted, c.place(t, goal, "exact Nat.le_succ n"))
	requireRejected(t, c.place(t, goal, "blast"), "not allowed")
	require.True(t, c.reading(t, "Awkward/Solver.lean").UsedTemp)
	require.False(t, must(c.File(c.goal(t, "Awkward.Samples:real").Subject))(t).usesTemp)
}

func (c *checkout) testNotes(t *testing.T) {
	for _, test := range []struct{ name, source, note string }{
		{"vacuous", "omega", "the hypotheses `h1` and `h2` contradict each other, so the theorem is vacuous"},
		{"unnamed", "intro n h\nomega", "the hypothesis `n < 0` never holds, so the theorem is vacuous"},
		{"inside", "contradiction", "the hypotheses `h` and `k` contradict each other, so the theorem is vacuous"},
		{"needless", "have _ := h\nsimp", "the hypothesis `h` is not needed"},
		{"oneOfTwo", "omega", "the hypothesis `k` is not needed"},
		{"fine", "omega", ""},
		{"impossible", "omega", ""},
		{"branch", "omega", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			hole := c.open(t, project.Goal{Subject: c.goals("Awkward.Suspect:" + test.name)[0].Subject})
			require.Equal(t, project.Check{Verdict: accepted, Note: test.note}, must(hole.Place(t.Context(), []byte(test.source), nil))(t))
		})
	}
	require.Contains(t, c.attempt(t, c.goal(t, "Awkward.Suspect:needless")).Note, "`h` is not needed")
}

func TestWhichFilesLendASorry(t *testing.T) {
	for text, lends := range map[string]bool{
		"macro \"m\" : tactic =>\n  `(tactic| sorry)":                  true,
		"macro_rules\n| `(tactic| trivial) => `(tactic| admit)":        true,
		"notation \"todo\" => sorry":                                   true,
		"def skip : TacticM Unit := do (← getMainGoal).admit":          true,
		"class C where\n  h : True := by sorry":                        true,
		"def f (n : Nat) (h : (n + 1) < 3 := by sorry) : Nat := n":     true,
		"macro \"m\" : tactic => `(tactic| rfl) -- not sorry":          false,
		"notation \"one\" => 1\ntheorem t : one = 1 := by sorry":       false,
		"theorem t (n : Nat) : n = n := f (h := by sorry) (by sorry)":  false,
		"structure S where\n  n : Nat\ndef s : S := by exact ⟨sorry⟩ ": false,
	} {
		require.Equal(t, lends, lendsSorry([]byte(text)), text)
	}
}
