package prover

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

func TestAFailureKeepsEveryCaseThatClosed(t *testing.T) {
	found := (&maze{states: conjunction, leads: map[string][]string{
		"root: constructor": {"a", "b", "c"}, "a: rfl": nil, "c: grind": nil,
	}}).search(t)
	require.Equal(t, "constructor\n· rfl\n· sorry\n· grind", string(found.Partial), "the search itself never comes to the third case")
	require.Equal(t, []string{"⊢ b"}, found.Stuck)
	require.Contains(t, found.Lesson, "`constructor` leaves 1 of 3 cases, stuck at ⊢ b")
}

func TestASplitThatClosesNothingIsNoPartialProof(t *testing.T) {
	found := (&maze{states: conjunction, leads: map[string][]string{"root: constructor": {"a", "b"}}}).search(t)
	require.Empty(t, found.Partial)
	require.Equal(t, []string{"⊢ root"}, found.Stuck)
}

func TestAnImportIsAdvisedOnlyIfTheProjectHasIt(t *testing.T) {
	lesson := func(modules map[string]string) string {
		return (&maze{
			states:  map[string]State{"root": {Head: "Eq", Carrier: "Real"}},
			special: map[string]project.Outcome{"root: ring": {Status: project.Unknown}}, modules: modules,
		}).search(t).Lesson
	}
	require.Contains(t, lesson(map[string]string{"ring": "Mathlib.Tactic.Ring"}), "`import Mathlib.Tactic.Ring`")
	require.NotContains(t, lesson(nil), "import")
}

func TestALimitThatWasHitIsTheCause(t *testing.T) {
	found := (&maze{
		states:  map[string]State{"root": {Head: "Eq", Ground: true}},
		special: map[string]project.Outcome{"root: decide +kernel": {Status: project.Runaway}},
	}).search(t)
	require.Contains(t, found.Cause, "`decide +kernel` was stopped at its time limit")
}

func TestUsingTakesOnlyNames(t *testing.T) {
	require.NoError(t, Guide{Using: []string{"Nat.add_comm", "h₁", "List.head?_cons'", "h.1", "A.«b c»"}}.Check())
	for _, text := range []string{"", "a b", "a]; run_tac x; simp [b", "a\nb", "(a)", "-a", "A.«»; x«»"} {
		require.Error(t, Guide{Using: []string{text}}.Check(), text)
	}
}

func TestAProofOfTheWholeGoalIsNotTakenForOneOfACase(t *testing.T) {
	s := newSearch(&maze{states: conjunction, leads: map[string][]string{"root: constructor": {"a", "b", "c"}, "a: rfl": nil}}, 10*time.Second)
	require.NoError(t, unlessSpent(s.run(t.Context())))
	s.sidelines = []sideline{{run: func(context.Context, *goal) (proposal, error) { return whole("exact whole"), nil }}}
	found, err := s.failure(t.Context(), "", true)
	require.NoError(t, err)
	require.Equal(t, "constructor\n· rfl\n· sorry\n· sorry", string(found.Partial))
}
