package prover

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/arith"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
	"github.com/qedmesh/qedmesh/node"
)

// maze is a session whose goals are names in a table, for what real Lean cannot be
// made to do. The lane's tests on real Lean are in internal/project/lake.
type maze struct {
	project.Session // of which a search does not call Close
	states          map[string]State
	// leads gives, for "goal: tactic", the goals left. The root is "root".
	leads   map[string][]string
	special map[string]project.Outcome    // likewise, in place of a plain outcome
	needs   map[string]project.Heartbeats // likewise: below this it runs out
	objects string                        // to any proof that holds this
	warns   string                        // likewise
	allowed int                           // how many trials the budget lasts, if set
	tried   []string
	numbers map[string]arith.Goal
	broken  []project.SelfCheck // whose self-checks fail
	checked []project.SelfCheck
	modules map[string]string // by tactic
	helpers []helperFact
}

func (m *maze) goalAt(at project.Path) string {
	name := "root"
	for _, step := range at {
		name = m.leads[name+": "+step.Tactic][step.Subgoal]
	}
	return name
}

func (m *maze) Ask(_ context.Context, at project.Path, question project.Question, answer any) error {
	if question == project.AskState {
		*answer.(*State) = m.states[m.goalAt(at)]
	}
	if question == askStuck {
		answer.(*stuckGoal).State = "⊢ " + m.goalAt(at)
	}
	if question == askHelpers {
		*answer.(*[]helperFact) = m.helpers
	}
	if question == askArithmetic {
		*answer.(*arith.Goal) = m.numbers[m.goalAt(at)]
	}
	return nil
}

func (m *maze) Try(_ context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	if m.allowed > 0 && len(m.tried) >= m.allowed && !trial.Tidying {
		return project.Outcome{}, project.ErrBudget
	}
	key := m.goalAt(at) + ": " + trial.Tactic
	m.tried = append(m.tried, key)
	if outcome, ok := m.special[key]; ok {
		return outcome, nil
	}
	left, ok := m.leads[key]
	switch {
	case trial.Limit < m.needs[key]:
		return project.Outcome{Status: project.Limited, Heartbeats: trial.Limit}, nil
	case !ok:
		return project.Outcome{Status: project.Failed}, nil
	case len(left) == 0:
		return project.Outcome{Status: project.Closed, Heartbeats: m.needs[key]}, nil
	}
	outcome := project.Outcome{Status: project.Advanced}
	for _, name := range left {
		outcome.Subgoals = append(outcome.Subgoals, project.Subgoal{Fingerprint: crc32.ChecksumIEEE([]byte(name)), Size: 1})
	}
	return outcome, nil
}

func (m *maze) Place(_ context.Context, source string) (project.Placed, error) {
	if m.objects != "" && strings.Contains(source, m.objects) {
		return project.Placed{Objection: "no"}, nil
	}
	return project.Placed{Result: node.Result{Kind: node.ResultProof, Source: []byte(source)}, Warns: m.warns != "" && strings.Contains(source, m.warns)}, nil
}

func (m *maze) PlaceUntried(ctx context.Context, source string) (project.Placed, error) {
	return m.Place(ctx, source)
}

func (m *maze) Charge(time.Duration) error { return nil }

func (m *maze) SelfCheck(_ context.Context, check project.SelfCheck) (bool, error) {
	m.checked = append(m.checked, check)
	return !slices.Contains(m.broken, check), nil
}

func (m *maze) Allow(time.Duration) {}

func (m *maze) ImportFor(tactic string) string { return m.modules[tactic] }

func (m *maze) search(t *testing.T) node.Result {
	t.Helper()
	finding, err := Tactics(t.Context(), m, 10*time.Second)
	require.NoError(t, err)
	return finding
}

func (m *maze) requireNoRepeats(t *testing.T) {
	t.Helper()
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(m.tried))), len(m.tried), "work was repeated")
}

var conjunction = map[string]State{"root": {Head: "And"}}

func TestCheapMovesComeFirst(t *testing.T) {
	session := &maze{leads: map[string][]string{"root: grind": nil, "root: rfl": nil}}
	require.Equal(t, "rfl", string(session.search(t).Source))
	require.NotContains(t, session.tried, "root: grind")
}

func TestAKindOfMoveCanBeSwitchedOff(t *testing.T) {
	defer func(before Prior) { *Priors["grind"] = before }(*Priors["grind"])
	Priors["grind"].Chance = 0
	require.Empty(t, (&maze{leads: map[string][]string{"root: grind": nil}}).search(t).Source)
}

func TestEverySubgoalIsProved(t *testing.T) {
	session := &maze{states: conjunction, leads: map[string][]string{
		"root: constructor": {"a", "b"}, "a: rfl": nil, "b: simp": {"c"}, "c: grind": nil,
	}}
	require.Equal(t, "constructor\n· rfl\n· simp\n  grind", string(session.search(t).Source))
}

func TestEqualStatesAreSearchedOnceAndCirclesEnd(t *testing.T) {
	session := &maze{states: conjunction, leads: map[string][]string{
		"root: constructor": {"a", "b"}, "root: simp": {"a"}, "a: simp": {"b"}, "b: simp": {"a"},
	}}
	finding := session.search(t)
	require.Empty(t, finding.Source)
	require.NotContains(t, finding.Lesson, project.ErrBudget.Error())
	session.requireNoRepeats(t)
}

// provable reports whether a goal has a proof of at most that many moves in depth.
func (m *maze) provable(goal string, depth int) bool {
	return depth > 0 && slices.ContainsFunc([]string{"grind", "simp", "constructor"}, func(tactic string) bool {
		left, ok := m.leads[goal+": "+tactic]
		return ok && !slices.ContainsFunc(left, func(subgoal string) bool { return !m.provable(subgoal, depth-1) })
	})
}

func TestAnyMazeIsSearchedSoundlyAndItsShortProofsAreFound(t *testing.T) {
	names := []string{"root", "a", "b", "c", "d"}
	rapid.Check(t, func(t *rapid.T) {
		session := &maze{states: map[string]State{}, leads: map[string][]string{}}
		for _, name := range names {
			session.states[name] = State{Head: "And"}
			for count, tactic := range []string{"grind", "simp", "constructor"} {
				if rapid.Bool().Draw(t, tactic) {
					session.leads[name+": "+tactic] = rapid.SliceOfN(rapid.SampledFrom(names[1:]), count, count).Draw(t, "left")
				}
			}
		}
		finding, err := Tactics(t.Context(), session, 10*time.Second)
		require.NoError(t, err)
		if finding.Kind == node.NoResult {
			require.False(t, session.provable("root", 2))
		} else {
			require.True(t, session.provable("root", len(names)))
		}
	})
}

func TestAMoveThatRanOutIsGivenMore(t *testing.T) {
	session := &maze{leads: map[string][]string{"root: grind": nil}, needs: map[string]project.Heartbeats{"root: grind": 10_000}}
	require.Equal(t, "grind", string(session.search(t).Source))
}

func TestARunawayIsNotRunAgain(t *testing.T) {
	session := &maze{leads: map[string][]string{"root: simp": {"a"}, "a: grind": nil}, special: map[string]project.Outcome{"root: rfl": {Status: project.Runaway}}}
	require.NotEmpty(t, session.search(t).Source)
	require.NotContains(t, session.tried, "a: rfl")
}

func TestAnObjectionLeadsToTheNextProof(t *testing.T) {
	session := &maze{leads: map[string][]string{"root: rfl": nil, "root: grind": nil}, objects: "rfl"}
	require.Equal(t, "grind", string(session.search(t).Source))
	session.requireNoRepeats(t)
}

func TestAComputedMoveIsTriedOnlyIfItFailsInPlace(t *testing.T) {
	x := &arith.Term{Op: arith.Var, Sort: arith.Int, Text: "x"}
	square := &arith.Term{Op: arith.Mul, Sort: arith.Int, Args: []*arith.Term{x, x}}
	identity := map[string]arith.Goal{"root": {Target: &arith.Term{Op: arith.Eq, Args: []*arith.Term{square, square}}}}

	session := &maze{numbers: identity}
	require.Equal(t, "grobner", string(session.search(t).Source))
	require.Empty(t, session.tried)

	session = &maze{numbers: identity, objects: "grobner", leads: map[string][]string{"root: simp": nil}}
	require.Equal(t, "simp", string(session.search(t).Source))
	require.Contains(t, session.tried, "root: grobner")
	session.requireNoRepeats(t)
}

func TestMathlibsTacticIsUsedOnlyAfterItsSelfCheck(t *testing.T) {
	x := &arith.Term{Op: arith.Var, Sort: arith.Int, Text: "x"}
	square := &arith.Term{Op: arith.Mul, Sort: arith.Int, Args: []*arith.Term{x, x}}
	identity := map[string]arith.Goal{"root": {Target: &arith.Term{Op: arith.Eq, Args: []*arith.Term{square, square}}}}
	imported := map[string]State{"root": {Mathlib: true}}

	session := &maze{numbers: identity}
	require.Equal(t, "grobner", string(session.search(t).Source))
	require.Empty(t, session.checked)

	session = &maze{numbers: identity, states: imported}
	require.Equal(t, "ring", string(session.search(t).Source))
	require.Equal(t, []project.SelfCheck{mathlib.Ring.SelfCheck()}, session.checked)

	session = &maze{numbers: identity, states: imported, broken: []project.SelfCheck{mathlib.Ring.SelfCheck()}}
	require.Equal(t, "grobner", string(session.search(t).Source))

	session = &maze{numbers: identity, states: imported, objects: "ring", leads: map[string][]string{"root: grobner": nil}}
	require.Equal(t, "grobner", string(session.search(t).Source), "it passed its self-check, but fails here")
}

func TestNeedlessFactsAndStepsAreDropped(t *testing.T) {
	session := &maze{
		states: map[string]State{"root": {Definitions: []Definition{{Name: "f"}, {Name: "g"}, {Name: "h"}}}},
		leads:  map[string][]string{"root: simp [f, g, h]": nil, "root: simp [f, g]": nil, "root: simp [g]": nil},
	}
	require.Equal(t, "simp [g]", string(session.search(t).Source))

	session = &maze{states: map[string]State{"root": {Binders: []string{"x"}}}, leads: map[string][]string{
		"root: intro x": {"a"}, "a: grind": nil, "root: grind": nil,
	}}
	require.Equal(t, "grind", string(session.search(t).Source))
}

func TestOnlyALemmaThatTheMeshProvedIsUsed(t *testing.T) {
	using := func(proved bool) node.Result {
		reliance := project.Reliance{Module: "M", Declaration: "N.open", Used: "open", IsGoal: true, Proved: proved}
		return (&maze{special: map[string]project.Outcome{"root: simp": {Status: project.Closed, Reliances: []project.Reliance{reliance}}}}).search(t)
	}
	require.Equal(t, "simp", string(using(true).Source))
	require.Empty(t, using(false).Source)
	require.Equal(t, []crdt.Task{"M:N.open"}, using(false).Wants)
}

func TestAProofFoundAtTheLastMomentIsStillTidied(t *testing.T) {
	session := &maze{states: map[string]State{"root": {Binders: []string{"x"}}}, allowed: 1, leads: map[string][]string{
		"root: intro x": {"a"}, "a: simp": nil, "root: grind": nil,
	}}
	require.Contains(t, session.search(t).Lesson, project.ErrBudget.Error())

	session = &maze{
		states:  map[string]State{"root": {Definitions: []Definition{{Name: "f", Direct: true}, {Name: "g", Direct: true}}}},
		leads:   map[string][]string{"root: simp [f, g]": nil, "root: simp [g]": nil},
		allowed: 3,
	}
	require.Equal(t, "simp [g]", string(session.search(t).Source))
}

func TestInaccessibleLocalsAreNamedOnlyWhenUsed(t *testing.T) {
	unnamed := []string{"x", "h", "ih", "h_1"}
	require.Equal(t, "rename_i h _ _\nexact h.symm", move{head: parseHead("exact h.symm"), unnamed: unnamed}.script())
	require.Equal(t, "simp", move{head: parseHead("simp"), unnamed: unnamed}.script())
}

func TestProofsAreLaidOut(t *testing.T) {
	step := func(head string, subproofs ...proof) proof {
		return proof{move: move{head: parseHead(head)}, subproofs: subproofs}
	}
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

func TestASearchOutlastsTheShareOfItsHelpers(t *testing.T) {
	session := &maze{
		states:  map[string]State{"root": {Definitions: []Definition{{Name: "f"}}}},
		helpers: []helperFact{{Name: "slow", Signature: ": p"}, {Name: "next"}},
		special: map[string]project.Outcome{"root: have slow : p := ?_": {Status: project.Failed, Heartbeats: maxLimit}},
	}
	s := newSearch(session, 10*time.Second)
	require.NoError(t, s.describe(t.Context(), s.root))
	_, err := byProgram(true)(t.Context(), s.root)
	require.NoError(t, err)
	require.Equal(t, []string{"root: have slow : p := ?_"}, session.tried)
}

func TestAMoveThatLeavesMoreGoalsThanArmsIsGivenUp(t *testing.T) {
	only := []Alternative{{Name: "mk"}}
	session := &maze{
		states: map[string]State{"root": {Variables: []Variable{{Name: "x", Cases: only, Drives: 1}}}},
		leads:  map[string][]string{"root: cases x with | mk => ?_": {"a", "b"}, "a: rfl": nil, "b: grind": nil},
	}
	require.Empty(t, session.search(t).Source)
	require.Contains(t, session.tried, "root: cases x with | mk => ?_")
}

func TestAQuotedNameStaysOneName(t *testing.T) {
	for name, want := range map[string]string{"x": "x1", "«at»": "at1", "«a; run_tac b»": "«a; run_tac b1»", "«a.b»": "«a.b1»"} {
		require.Equal(t, want, newNamer([]string{name}).fresh(name))
	}
	require.Equal(t, "«b c_spec»", loop{Loop: eval.Loop{Function: "N.«a.b c»"}}.plan(nil, namer{}, false).Lemmas[0].Name)
}
