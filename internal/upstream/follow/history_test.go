package follow_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

func TestAGoalIsMergedOnlyIfItsDeclarationIsThereWithoutTheHole(t *testing.T) {
	t.Parallel()
	const twoHoles = " : 1 = 1 ∧ 2 = 2 := ⟨sorry, sorry⟩"
	var before, after strings.Builder
	for _, change := range [][2]string{
		// These are merged.
		{"theorem proved : 1 = 1 := sorry", "theorem proved : 1 = 1 := rfl"},
		{"namespace N\ntheorem respelt : 1 = 1 := sorry\nend N", "theorem N.respelt : 1 = 1 := rfl"},
		{"private theorem «odd: #name».{u} (α : Sort u) : α = α := sorry", "private theorem «odd: #name».{u} (α : Sort u) : α = α := rfl"},
		{"theorem half" + twoHoles, "theorem half : 1 = 1 ∧ 2 = 2 := ⟨rfl, sorry⟩"},
		{"instance : Nonempty (Fin 2) := sorry", "instance : Nonempty (Fin 2) := ⟨0⟩"},
		{"example : 7 = 7 := by\n  sorry", "example :\n    7 = 7 := rfl"},
		// These are not.
		{"theorem A.foo : 1 = 1 := sorry\ntheorem B.foo : 1 = 1 := rfl", "theorem B.foo : 1 = 1 := rfl"},
		{"theorem base : 1 = 1 := sorry\ntheorem reduced : 1 = 1 := sorry", "theorem base : 1 = 1 := sorry\ntheorem reduced : 1 = 1 := base"},
		{"theorem moved : 1 = 1 := sorry", "namespace M\ntheorem moved : 1 = 1 := rfl\nend M"},
		{"theorem assumed : 1 = 1 := sorry", "axiom assumed : 1 = 1"},
		{"theorem quoted : 1 = 1 := sorry", `def text := "theorem quoted : 1 = 1 := rfl"`},
		{"theorem restated" + twoHoles, "theorem restated : 3 = 3 ∧ 2 = 2 := ⟨sorry, sorry⟩"},
		{"instance : Nonempty Bool := sorry", "instance : Nonempty Unit := ⟨()⟩"},
		{"example : 8 = 8 := sorry", "example : 9 = 9 := rfl\n-- example : 8 = 8 := rfl"},
		{"example : 5 = 5 := rfl\n#check (sorry : 6 = 6)", "example : 5 = 5 := rfl"},
		{"example : 4 = 4 := sorry", `def quotation := "example : 4 = 4 := rfl"`},
		{"theorem cutOff : 1 = 1 := sorry", "#exit\ntheorem cutOff : 1 = 1 := rfl"},
		{"example : 3 = 3 := sorry", "example : 3 = 3 := rfl"},
	} {
		before.WriteString(change[0] + "\n")
		after.WriteString(change[1] + "\n")
	}
	w := newWorld(t, files{
		"lakefile.toml": lakefile, "P/A.lean": before.String(), "P/Gone.lean": "theorem gone : 1 = 1 := sorry\n",
		"P/Late.lean":   "theorem late : 1 = 1 := sorry\n",
		"P/Module.lean": "module\npublic theorem inModule : 1 = 1 := sorry\n",
	})
	w.start()
	open, _ := w.scan()
	idOf := func(statement string) (ids []crdt.Task) {
		for _, task := range tasks(open) {
			if open[task].Statement == statement && strings.Contains(string(task), "#") {
				ids = append(ids, task)
			}
		}
		return ids
	}

	gittest.Run(t, w.upstream, "rm", "P/Gone.lean")
	gittest.Commit(t, w.upstream, files{
		"P/A.lean": after.String(), "P/Late.lean": "theorem late : 1 = 1 := by fail\n", "P/Module.lean": "module\npublic theorem inModule : 1 = 1 := rfl\n",
	})
	_, merged := w.scan()
	require.Equal(t, []crdt.Task{
		"P.A:N.respelt", idOf("7 = 7")[0], idOf("1 = 1")[0], "P.A:instNonemptyFinOfNatNat_p", "P.A:proved", "P.A:«odd: #name»", "P.Module:inModule",
	}, merged)

	gittest.Commit(t, w.upstream, files{
		"P/Late.lean": "theorem late : 1 = 1 := rfl\n", "P/A.lean": strings.Replace(after.String(), "base : 1 = 1 := sorry", "base : 1 = 1 := rfl", 1),
	})
	_, merged = w.scan()
	require.ElementsMatch(t, []crdt.Task{"P.Late:late", "P.A:base", "P.A:reduced"}, merged, "once it compiles, or its lemma is proved")

	gittest.Commit(t, w.upstream, files{"P/Late.lean": "theorem late : 1 = 1 := sorry\n"})
	w.scan()
	w.start()
	_, merged = w.scan()
	require.Contains(t, merged, crdt.Task("P.A:proved"))
	require.NotContains(t, merged, crdt.Task("P.Late:late"), "a goal that opens again is no longer merged")
}
