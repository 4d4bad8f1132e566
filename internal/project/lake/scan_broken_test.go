package lake

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnErrorBecomesAGoalOnlyOnceItsAuthorPauses(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Old.lean":   "theorem old : 1 = 1 := gone\n",
		"P/Typed.lean": "theorem typed : 2 = 2 := rfl\ntheorem open_ : 3 = 3 := sorry\n",
	})
	c.edits.patience = time.Hour
	c.scan(t)
	require.True(t, c.goal(t, "P.Old:old").Broken)

	c.edit(t, "P/Typed.lean", ":= rfl", ":= by\n  exa")
	c.scan(t)
	require.Empty(t, c.goals("P.Typed:typed"))
	require.Equal(t, 3, c.goal(t, "P.Typed:open_").Line)
	require.True(t, c.goal(t, "P.Old:old").Broken)

	c.edits.patience = 0
	c.scan(t)
	require.True(t, c.goal(t, "P.Typed:typed").Broken)
}

func TestAnErrorAboveItsCommandEndsTheReading(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": `class A.C (α : Type) : Prop
class B.C (α : Type) : Prop
section
open A
variable {α : Type} [C α]
open B
theorem ambiguous (m : Nat) : m + 0 = m := by simp
end
theorem below : 1 = 1 := sorry
`})
	c.scan(t)
	require.Equal(t, 9, c.goal(t, "P.A:below").Line)
}

func TestABlankLineMayFollowTheByOfAProofThatDoesNotParse(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": "theorem t (n : Nat) : n + 0 = n := by\n\n  simp [Nat.add_zero\n\nexample : True := trivial\n"})
	c.scan(t)
	require.True(t, c.goal(t, "P.A:t").Broken)
}
