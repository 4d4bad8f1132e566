package prover

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// script is a Hole that answers from a table, for what real Lean cannot be made
// to do here. The lane's tests on real Lean are in node/pool/lake.
type script struct {
	state    State
	outcomes map[string]Outcome // by tactic, at the root
	objects  string             // to any proof that holds this
	tried    []string
}

func (s *script) Describe(context.Context, Path) (State, error) { return s.state, nil }

func (s *script) Try(_ context.Context, _ Path, tactics []string) ([]Outcome, error) {
	var outcomes []Outcome
	for _, tactic := range tactics {
		s.tried = append(s.tried, tactic)
		outcome, ok := s.outcomes[tactic]
		if !ok {
			outcome.Status = Failed
		}
		if outcomes = append(outcomes, outcome); outcome.Status == Closed {
			break
		}
	}
	return outcomes, nil
}

func (s *script) Place(_ context.Context, source string) (Review, error) {
	if s.objects != "" && strings.Contains(source, s.objects) {
		return Review{Objection: "no"}, nil
	}
	return Review{}, nil
}

func (s *script) prove(t *testing.T, budget time.Duration) string {
	t.Helper()
	finding, err := Tactics(t.Context(), s, budget)
	require.NoError(t, err)
	return finding.Source
}

var closed = Outcome{Status: Closed}

func TestMathlibTacticsAreUsedWhereOffered(t *testing.T) {
	hole := &script{outcomes: map[string]Outcome{"nlinarith": closed, "aesop": closed}}
	require.Equal(t, "nlinarith", hole.prove(t, time.Second))
}

func TestAnObjectionLeadsToTheNextProof(t *testing.T) {
	hole := &script{outcomes: map[string]Outcome{"omega": closed, "grind": closed}, objects: "omega"}
	require.Equal(t, "grind", hole.prove(t, time.Second))
	require.Equal(t, 1, strings.Count(strings.Join(hole.tried, " "), "rfl"), "work was repeated")
}

func TestLibrarySearchNeedsABudgetThatFitsItsIndex(t *testing.T) {
	hole := &script{state: State{Library: 400_000}, outcomes: map[string]Outcome{
		"exact?":      {Status: Closed, Detail: "Try this:\n  [apply] exact foo\n    h"},
		"exact foo h": closed,
	}}
	require.Empty(t, hole.prove(t, 10*time.Second))
	require.Equal(t, "exact foo h", hole.prove(t, time.Minute))
}

func TestNeedlessFactsAreDropped(t *testing.T) {
	hole := &script{
		state:    State{Definitions: []Definition{{Name: "f"}, {Name: "g"}, {Name: "h"}}},
		outcomes: map[string]Outcome{"simp [f, g, h]": closed, "simp [f, g]": closed, "simp [g]": closed},
	}
	require.Equal(t, "simp [g]", hole.prove(t, time.Second))
}

func TestProofsAreLaidOut(t *testing.T) {
	step := func(head string, subproofs ...proof) proof { return proof{move{head: head}, subproofs} }
	induction := step("induction n", step("rfl"), step("simp only", step("constructor", step("omega"), step("intro h", step("grind")))))
	induction.arms = []string{"zero", "succ n ih"}
	induction.subproofs[1].facts = []string{"f"}
	require.Equal(t, `induction n with
| zero => rfl
| succ n ih =>
  simp only [f]
  constructor
  · omega
  · intro h
    grind`, induction.String())
	require.Equal(t, "cases b <;> rfl", step("cases b", step("rfl"), step("rfl")).String())
}

func TestArmsShadowNothing(t *testing.T) {
	list := Variable{Name: "xs", Induction: []Alternative{{Name: "nil"}, {Name: "cons", Fields: []Field{
		{Name: "head"}, {Name: "tail", Smaller: true}, {Name: "tail_ih", Hypothesis: true},
	}}}}
	state := State{Names: []string{"xs", "head", "ih"}}
	require.Equal(t, []string{"nil", "cons head1 xs ih1"}, patterns(state, list, list.Induction))
}
