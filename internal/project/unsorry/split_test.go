package unsorry

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

func TestASketchBecomesADecomposition(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("lakefile.toml", lakefile)
	r.goalOf("both", "  depth≜1\n", "open Nat\n\ntheorem both (a : Nat) (b : Int) : 0 < succ a ∧ b < b + 1 := by\n  sorry\n")
	p := r.open(map[string]string{"UNSORRY_SOLVER": "ada"})
	goals, _ := scan(t, p)
	require.Equal(t, 1, goals[0].Depth)
	sketch := project.Proof{
		Goal: goals[0].Subject, Agent: "bob-9f00", Lane: "openai/small", Sketch: true,
		Source: []byte("have signed : (0 : Int) - 1 < 0 := sorry\nrefine ⟨sorry, by omega⟩"),
	}
	patch, err := p.Fill(t.Context(), []project.Proof{sketch})
	require.NoError(t, err)
	require.Equal(t, []crdt.Task{"both"}, patch.Split, patch.LeftOut)
	require.Empty(t, patch.Filled)
	require.NoError(t, patch.Write(r.root))

	// Printed plainly, the first would be read as a false claim about natural numbers.
	require.Equal(t, "open Nat\n\ntheorem both_s1 (a : Nat) (b : Int) : (0 : Int) - (1 : Int) < (0 : Int) := by\n  sorry\n", r.read("goals/both-s1.lean"))
	undated := func(path string) string { return regexp.MustCompile(`@.*`).ReplaceAllString(r.read(path), "") }
	sha := func(path string) string {
		s, err := parseStatement(r.read(path))
		require.NoError(t, err)
		return s.sha()
	}
	require.Equal(t, `𝔸5.1.decomp.both.bob-9f00
γ≔unsorry.decomposition
⟦Ω:Decomp⟧{parent≜both; agent≜bob-9f00}
⟦Σ:Subs⟧{
  sub₁≜⟨id≜both-s1,sha≜`+sha("goals/both-s1.lean")+`⟩
  sub₂≜⟨id≜both-s2,sha≜`+sha("goals/both-s2.lean")+`⟩
}
⟦Γ:Edges⟧{
  Post(sub₁)⊆Pre(parent); Post(sub₂)⊆Pre(parent)
}
⟦Λ:Requeue⟧{∀s∈subs:goal(s)≫status≔open}
⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩
`, undated("decompositions/both.bob-9f00.aisp"))
	require.Contains(t, r.read("goals/both-s2.aisp"), "\n  src≜decompositions/both.bob-9f00.aisp\n")
	require.Contains(t, r.read("goals/both.aisp"), "status≜blocked")
	require.Contains(t, string(patch.Edits[len(patch.Edits)-1].After), "outcome≜decomposed")

	goals, problems := scan(t, r.open(nil))
	require.Empty(t, problems)
	require.Equal(t, []string{"both-s1", "both-s2"}, ids(goals))
	require.Equal(t, 2, goals[0].Depth)

	// Once upstream reopens the goal, it is not split a second time.
	r.write("goals/both.aisp", goalText("both", ""))
	goals, _ = scan(t, r.open(nil))
	require.Equal(t, crdt.MaxDepth, goals[0].Depth)
	patch, err = p.Fill(t.Context(), []project.Proof{sketch})
	require.NoError(t, err)
	require.Empty(t, patch.Edits)
	require.Contains(t, patch.LeftOut[0].Reason, "split before")
}

func TestOpenDepsAreWhatAGoalNeeds(t *testing.T) {
	r := newRepo(t)
	r.goal("first", "")
	r.goal("second", "  deps≜⟨first⟩\n")
	needs := map[string]map[crdt.Task][]crdt.Task{}
	require.NoError(t, r.open(nil).Scan(t.Context(), func(file node.File) { needs[file.Path] = file.Needs }))
	require.Equal(t, map[string]map[crdt.Task][]crdt.Task{"goals/first.lean": nil, "goals/second.lean": {"second": {"first"}}}, needs)
}
