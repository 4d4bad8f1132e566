package prover

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

func TestAWarningCostsNoProof(t *testing.T) {
	session := &maze{leads: map[string][]string{"root: rfl": nil}, warns: "rfl"}
	require.Equal(t, "rfl", string(session.search(t).Source))
	session.leads["root: grind"] = nil
	require.Equal(t, "grind", string(session.search(t).Source), "one without a warning is better")
}

// tidied returns the text of a proof that makes each move in turn. Trials go as in leads.
func tidied(t *testing.T, m *maze, moves ...move) string {
	t.Helper()
	s := newSearch(m, 0)
	g := s.root
	for _, next := range moves {
		g.State = m.states[m.goalAt(g.path)]
		next.unnamed = g.Unnamed
		outcome, err := g.run(t.Context(), project.Trial{Tactic: next.script(), Limit: maxLimit})
		require.NoError(t, err)
		s.grow(&branch{move: next, outcome: outcome, goal: g})
		if left := g.branches[0].subgoals; len(left) > 0 {
			g = left[0]
		}
	}
	found, err := tidy(t.Context(), s.root)
	require.NoError(t, err)
	return found.String()
}

func TestASimpTakesOverTheUnfoldingBeforeIt(t *testing.T) {
	opening := move{head: parseHead("simp only"), facts: []string{"f"}, location: "*"}
	session := &maze{leads: map[string][]string{"root: simp only [f] at *": {"a"}, "a: simp [g]": nil, "a: simp": {"b"}, "root: simp_all [f, g]": nil}}
	require.Equal(t, "simp_all [f, g]", tidied(t, session, opening, trySimp.with("g")))
	session.leads["root: simp [f, g]"] = nil
	require.Equal(t, "simp [f, g]", tidied(t, session, opening, trySimp.with("g")))
}

func TestTheKernelIsCalledOnlyWhereItIsNeeded(t *testing.T) {
	session := &maze{states: map[string]State{"root": {Head: "Eq"}}, leads: map[string][]string{}}
	for _, tactic := range []string{"decide +kernel", "rfl", "decide"} {
		session.leads["root: "+tactic] = nil
		require.Equal(t, tactic, tidied(t, session, move{head: parseHead("decide +kernel")}))
	}
}

func TestALocalIsNamedWhereItComesIn(t *testing.T) {
	for binder, wanted := range map[string]string{"ext": "ext _ y\nexact y", "split": "split\nnext y _ => exact y"} {
		session := &maze{
			states: map[string]State{"a": {Unnamed: []string{"x", "y", "z"}}},
			leads:  map[string][]string{"root: " + binder: {"a"}, "a: rename_i y _\nexact y": nil, "root: " + wanted: nil},
		}
		require.Equal(t, wanted, tidied(t, session, move{head: parseHead(binder)}, move{head: parseHead("exact y")}))
	}
}

func TestALemmaIsExcludedWhereTheTacticTakesItsFacts(t *testing.T) {
	require.Equal(t, "simpa [-open] using h _", trySimpa.on("h _").with("-open").tactic())
	require.False(t, move{head: parseHead("simp [a]; exact h")}.takesExclusions())
}
