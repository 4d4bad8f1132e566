package lake

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

func TestOnlyRelevantDeclarationsChangeAGoalsLemmas(t *testing.T) {
	t.Parallel()
	steps := []struct {
		text     string
		relevant bool
	}{
		{"-- A comment.", false},
		{"theorem numerals : 1 + 1 = 2 := rfl", false},
		{"theorem truth : True := trivial", false},
		{"def other (n : Nat) := n + 3", false},
		{"theorem onOther (n : Nat) : n ≤ other n := by simp [other]", false},
		{"theorem onLists (xs : List Nat) : xs.reverse.length ≤ xs.length := by simp", false},
		{"theorem product (a b : Nat) : a * b ≤ b * a := by simp [Nat.mul_comm]", false},
		{"def depth : Shape → Nat := fun _ => 0", false},
		{"theorem onStatement (s : Shape) : 0 ≤ area s := by simp", true},
		{"private theorem onWhatItUnfoldsTo (s : Shape) : 0 ≤ side s := by simp", true},
		{"theorem sum (a b : Nat) : a + b = b + a := by omega", true},
		{"def witness : Shape := .dot", true},
		{"theorem opened (s : Shape) : area s ≠ 7 := sorry", true},
		{"theorem outlined (s : Shape) : area s ≠ 8 ∧ True := ⟨sorry, trivial⟩", true},
	}
	const (
		base = "inductive Shape | dot\nopaque side : Shape → Nat\ndef area (s : Shape) := side s\ntheorem far (s : Shape) : side s < 9 := sorry\n"
		goal = "\nexample (s : Shape) (h%d : True) : area s + 1 < %[1]d := sorry\n" // an example is no lemma for the next
	)
	text := "import P.Base" + fmt.Sprintf(goal, 100)
	for i, step := range steps {
		text += step.text + fmt.Sprintf(goal, 101+i)
	}
	c := newProject(t, map[string]string{"P/Base.lean": base, "P/Use.lean": text})
	c.scan(t)
	require.Empty(t, c.seen["P/Use.lean"].Problem)
	goals := c.goals("P.Use:example")
	for i, step := range steps {
		require.Equal(t, step.relevant, goals[i].Lemmas != goals[i+1].Lemmas, step.text)
	}

	last := c.open(t, project.Goal{Subject: goals[len(steps)].Subject})
	require.ElementsMatch(t, []crdt.Subject{c.goal(t, "P.Base:far").Subject, c.goal(t, "P.Use:opened").Subject, {Task: c.goal(t, "P.Use:outlined").Task}},
		last.Related(t.Context()))

	// Nor does it matter whether the file is skimmed, which a build of it allows.
	must(c.lake.run(t.Context(), c.root.Lake, "build", "P.Use"))(t)
	built := open(t, Options{Dir: c.dir, Data: t.TempDir(), Trusted: true})
	built.scan(t)
	require.Equal(t, goals, built.goals("P.Use:example"))

	c.edit(t, "P/Base.lean", "theorem far", "theorem imported (s : Shape) : side s = side s := rfl\ntheorem far")
	c.scan(t)
	require.NotEqual(t, goals[0].Lemmas, c.goals("P.Use:example")[0].Lemmas)
}
