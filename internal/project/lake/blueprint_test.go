package lake

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

func TestABlueprintOrdersGoalsAndGuidesTheirProofs(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/A.lean": "theorem first : 1 < 2 := sorry\ntheorem done : 1 < 3 := by decide\n",
		"P/B.lean": `import P.A
theorem unrelated (xs : List Bool) : xs.reverse.reverse = xs := by simp
theorem main (n : Nat) : n < n + 4 := sorry
`,
		"blueprint/src/web.tex": `\begin{lemma}\label{a}\lean{first}\notready\end{lemma}
\begin{lemma}\label{b}\lean{done}\uses{a}\end{lemma}
\begin{lemma}\label{c}\lean{unrelated, not_stated_yet}\end{lemma}
\begin{theorem}\lean{main}\end{theorem}
\begin{proof}\uses{b, c} Évident.\end{proof}`,
	})
	c.scan(t)
	require.Equal(t, map[crdt.Task][]crdt.Task{"P.B:main": {"P.A:first"}}, c.seen["P/B.lean"].Needs)
	require.Greater(t, c.goal(t, "P.A:first").Band, c.goal(t, "P.B:main").Band)

	hole := c.open(t, project.Goal{Subject: c.goal(t, "P.B:main").Subject})
	brief := must(hole.Brief(t.Context()))(t)
	require.Equal(t, "Évident.", brief.Informal)
	require.Equal(t, []string{"done", "unrelated", "not_stated_yet"}, brief.Lemmas)
	session := hole.Explore(budget)
	var premises []struct{ Name string }
	require.NoError(t, session.Ask(t.Context(), nil, project.AskIndex, new(bool)))
	require.NoError(t, session.Ask(t.Context(), nil, "premises", &premises))
	session.Close()
	require.Equal(t, []struct{ Name string }{{"done"}, {"unrelated"}}, premises[:2])

	c.edit(t, "blueprint/src/web.tex", `\uses{b, c}`, "")
	require.Equal(t, []string{"P/B.lean"}, c.scan(t))
	require.Empty(t, c.seen["P/B.lean"].Needs)
}
