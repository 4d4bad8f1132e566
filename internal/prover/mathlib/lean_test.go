package mathlib_test

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// fixture is a copy of testdata/project, which requires a stand-in for Mathlib.
type fixture struct {
	*lake.Project
	options lake.Options
	goals   map[string]crdt.Subject // by task, without "Goals."
}

func openProject(t *testing.T, options lake.Options) fixture {
	t.Helper()
	goals, err := lake.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, goals.Close()) })
	p := fixture{goals, options, map[string]crdt.Subject{}}
	require.NoError(t, goals.Scan(t.Context(), func(f node.File) {
		assert.Empty(t, f.Problem, f.Path)
		for _, goal := range f.Goals {
			p.goals[strings.TrimPrefix(string(goal.Task), "Goals.")] = goal.Subject
		}
	}))
	return p
}

func (p fixture) search(t *testing.T, goal string, budget time.Duration) node.Result {
	t.Helper()
	hole, err := p.Hole(t.Context(), project.Goal{Subject: p.goals[goal]})
	require.NoError(t, err)
	result, err := prover.Prover{Hole: hole}.Search(t.Context(), budget)
	require.NoError(t, err)
	return result
}

// explore opens a session on a goal, which the caller must close.
func (p fixture) explore(t *testing.T, goal string) project.Session {
	t.Helper()
	hole, err := p.Hole(t.Context(), project.Goal{Subject: p.goals[goal]})
	require.NoError(t, err)
	return hole.Explore(time.Minute)
}

// The stand-in takes some seconds to build, so all cases share one copy.
func TestOnAStandInForMathlib(t *testing.T) {
	options := lake.Options{Dir: t.TempDir(), Data: t.TempDir(), Trusted: true, Workers: 1}
	require.NoError(t, os.CopyFS(options.Dir, os.DirFS("testdata/project")))
	_, err := lake.CheckMathlib(t.Context(), options, nil)
	require.ErrorIs(t, err, lake.ErrNotBuilt)
	require.NoDirExists(t, filepath.Join(options.Dir, "mathlib", ".lake"))

	p := openProject(t, options)
	t.Run("wrong certificates fail", p.wrongCertificatesFail)
	t.Run("libraries stay closed", p.librariesStayClosed)
	t.Run("real numbers are refuted at rational points", p.refutesAtRationalPoints)
	t.Run("a broken tactic is dropped", p.dropsABrokenTactic)
	t.Run("each move proves its goal", p.provesWithEachMove)
}

func (p fixture) wrongCertificatesFail(t *testing.T) {
	for goal, wrong := range map[string][]string{
		"True:squares":     {"nlinarith", "nlinarith [sq_nonneg (a - b)]"},
		"True:combination": {"ring", "linear_combination (a + b) * h - k"},
		"True:denial":      {"linarith"},
	} {
		session := p.explore(t, goal)
		for _, tactic := range wrong {
			outcome, err := session.Try(t.Context(), nil, project.Trial{Tactic: tactic, Limit: 20_000})
			require.NoError(t, err)
			require.Equal(t, project.Failed, outcome.Status, tactic)
		}
		session.Close()
	}
}

func (p fixture) librariesStayClosed(t *testing.T) {
	describe := func(goal string, path ...project.Step) (state prover.State) {
		session := p.explore(t, goal)
		defer session.Close()
		require.NoError(t, session.Ask(t.Context(), path, project.AskState, &state))
		require.True(t, state.Mathlib)
		require.Empty(t, state.Definitions, goal)
		return state
	}
	means := describe("True:means")
	require.Empty(t, means.External)
	require.Len(t, means.Variables, 2)
	require.Empty(t, means.Variables[0].Cases)

	step := describe("True:geometric", project.Step{Tactic: "induction n", Subgoal: 1})
	require.Empty(t, step.External)
	var lemmas []prover.Lemma
	for _, recursion := range step.Recursions {
		lemmas = append(lemmas, recursion.Lemmas...)
	}
	require.Equal(t, []prover.Lemma{{Name: "sum_range_succ"}}, lemmas)

	var lastResorts []string
	for _, definition := range describe("True:last_resort").External {
		lastResorts = append(lastResorts, definition.Name)
	}
	require.Equal(t, []string{"quadruple", "double"}, lastResorts)
}

func (p fixture) refutesAtRationalPoints(t *testing.T) {
	for goal, point := range map[string]string{"square_grows": "x = 1 / 2", "root_of_square": "x = -1", "freshman": "z = 1, w = 1"} {
		result := p.search(t, "False:"+goal, time.Second)
		assert.Equal(t, node.ResultRefutation, result.Kind, "%s: %s", goal, result.Lesson)
		assert.Equal(t, point, result.Counterexample)
	}
}

func (p fixture) dropsABrokenTactic(t *testing.T) {
	require.Equal(t, "grobner", string(p.search(t, "Broken:combination", 5*time.Second).Source))

	report, err := lake.CheckMathlib(t.Context(), p.options, mathlib.SelfChecks())
	require.NoError(t, err)
	require.Equal(t, "Goals/Broken.lean", report.Path)
	require.ElementsMatch(t, []project.SelfCheck{mathlib.Field.SelfCheck(), mathlib.LinearCombination.SelfCheck()}, slices.Collect(maps.Keys(report.Failures)), report.Failures)
	require.Contains(t, report.Failures[mathlib.Field.SelfCheck()], "deprecated")

	// Another run knows the result without Lean, which would not even start under this context.
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	passed, err := openProject(t, p.options).explore(t, "Broken:combination").SelfCheck(cancelled, mathlib.LinearCombination.SelfCheck())
	require.NoError(t, err)
	require.False(t, passed)
}

func (p fixture) provesWithEachMove(t *testing.T) {
	var proofs []project.Proof
	for _, c := range []struct{ goal, with string }{
		{"quotient", "by ring⟩"},
		{"combination", "linear_combination "},
		{"complex", "linear_combination "},
		{"squares", "nlinarith [sq_nonneg (2 * a - 3 * b)]"},
		{"products", "mul_nonneg (sq_nonneg (b - a)) hb.le"},
		{"denial", "nlinarith"},
		{"naturals", "nlinarith [mul_nonneg (by omega"},
		{"inverse", "mul_inv_cancel₀"},
		{"evident", "positivity"},
		{"fractions", "field"},
		{"constants", "norm_num"},
		{"witness", "exact ⟨1 / 2, by norm_num⟩"},
		{"residues", "ZMod 10"},
		{"natural_residues", "ZMod 5"},
		{"obstruction", "ZMod 4"},
		{"few_values", "interval_cases x"},
		{"triangle", "abs_cases"},
		{"absolute", "abs_cases x"},
		{"extremes", "_cases a b"},
		{"means", "Real.sq_sqrt"},
		{"irrational", "Real.sq_sqrt"},
		{"telescope", "field"},
		{"geometric", "sum_range_succ"},
		{"powers", "prod_range_succ"},
		{"few_terms", "sum_range_succ"},
		{"last_resort", "double"},
	} {
		result := p.search(t, "True:"+c.goal, 5*time.Second)
		assert.Contains(t, strings.Join(strings.Fields(string(result.Source)), " "), c.with, "%s: %s", c.goal, result.Lesson)
		proofs = append(proofs, project.Proof{Goal: p.goals["True:"+c.goal], Source: result.Source})
	}
	patch, err := p.Fill(t.Context(), proofs)
	require.NoError(t, err)
	require.NoError(t, patch.Write(p.options.Dir))
	lean, err := toolchain.Find(p.options.Dir)
	require.NoError(t, err)
	build := exec.CommandContext(t.Context(), lean.Bin("lake"), "build", "--wfail", "Goals.True")
	build.Dir, build.Env = p.options.Dir, lean.Env()
	said, err := build.CombinedOutput()
	require.NoError(t, err, "%s", said)
}
