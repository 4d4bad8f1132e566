package lake

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

// The witness is in no statement, so only the proof above can suggest it.
const withExamples = `opaque Big : Nat → Nat → Prop
opaque Small : Nat → Nat → Prop
def Holds (p : Nat → Nat → Prop) (a : Nat) : Prop := ∀ b, 40 < b → p a (a * b + 17)

theorem first (n : Nat) : n + 0 = n := sorry

theorem exists_big (n : Nat) (big : Holds Big n) : ∃ m, Big n m := by
  refine ⟨n * (n + 41) + 17, ?_⟩
  apply big
  omega

theorem exists_small (k : Nat) (h : Holds Small k) : True ∧ ∃ m, Small k m ∧ 17 ≤ m := sorry

theorem below (n : Nat) : 0 + n = n := by simp
`

func TestASearchLearnsOnlyFromTheProofsAboveIt(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": withExamples})
	c.scan(t)
	first, small := c.goal(t, "P.A:first"), c.goal(t, "P.A:exists_small")
	examples := func(goal project.Goal) (names []string) {
		session := c.open(t, goal).Explore(budget)
		defer session.Close()
		for _, proof := range must(session.Examples(t.Context()))(t).Proofs {
			names = append(names, proof.Name)
			require.Equal(t, proof.Name == "first", proof.Foreign)
			require.NotContains(t, proof.Steps[0].Text, "theorem")
		}
		return names
	}
	require.Equal(t, []string{"exists_big"}, examples(project.Goal{Subject: small.Subject}))

	proof := c.prove(t, small)
	require.Contains(t, string(proof.Source), "k * (k + 41) + 17")
	require.Equal(t, accepted, c.place(t, first, "induction n <;> rfl"))
	require.Equal(t, []string{"exists_big", "first"}, examples(project.Goal{Subject: small.Subject}))
	require.Empty(t, examples(project.Goal{Subject: first.Subject}))
}
