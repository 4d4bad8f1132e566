package worker_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// These tests do to the workers' source what a newer Lean may do, and then prove a goal.

// reservedSince433 are the words that Lean's release notes have made syntax since 4.33.
const reservedSince433 = "given requires ensures throws invariant decreasing assert erased recall recall? monotonicity_by constructor! rwa vcgen epr"

func breakFiles(t *testing.T, paths ...string) {
	require.Subset(t, slices.Collect(maps.Keys(worker.ReadSources(t))), paths)
	worker.EditSources(t, func(path, source string) string {
		if slices.Contains(paths, path) {
			return worker.HeaderOf(source) + "\ndef planted : Nat := Lean.removedInThisVersion\n"
		}
		return source
	})
}

func TestGoalsAreProvedWithoutTheOptionalParts(t *testing.T) {
	breakFiles(t, "Qedmesh/Goals/Arith/Reify.lean", "Qedmesh/Goals/Testing/Code.lean", "Qedmesh/Goals/Describe/Variables.lean",
		"Qedmesh/Goals/Glossary.lean", "Qedmesh/Goals/Library/Index.lean", "Qedmesh/Goals/Skim.lean", "Qedmesh/Parts/Relevance.lean",
		"Qedmesh/Goals/Remarks.lean", "Qedmesh/Goals/Suspect.lean",
		"Qedmesh/Parts/Feedback.lean", "Qedmesh/Parts/Learning.lean", "Qedmesh/Parts/Obstacles.lean")
	for range 2 { // the second time from the cache
		warnings := proveAndJudge(t)
		require.Len(t, warnings, 1)
		require.Contains(t, warnings[0], "Lean.removedInThisVersion")
		for path := range worker.ReadSources(t) {
			if name, isPart := strings.CutPrefix(path, "Qedmesh/Parts/"); isPart {
				require.Contains(t, warnings[0], strings.ToLower(strings.TrimSuffix(name, ".lean")))
			}
		}
	}
}

func TestAPartIsLeftOutAlone(t *testing.T) {
	breakFiles(t, "Qedmesh/Parts/Descriptions.lean")
	warnings := proveAndJudge(t)
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], "left out: descriptions. ")
}

func TestTheJudgeIsNotOptional(t *testing.T) {
	breakFiles(t, "Qedmesh/Judge.lean")
	_, err := lake.Open(t.Context(), newProject(t))
	require.ErrorIs(t, err, worker.ErrUnsupported)
	require.ErrorContains(t, err, "Judge.lean")
}

// Every word of the source is reserved here, but for those that are syntax already.
func TestGoalsAreProvedWhateverWordsLeanReserves(t *testing.T) {
	everything := strings.Join(slices.Collect(maps.Values(worker.ReadSources(t))), "\n")
	worker.EditSources(t, func(path, source string) string {
		text := source
		if path == "Tokens.lean" {
			text = everything
		}
		words := slices.Sorted(maps.Keys(worker.NewlyReserved(reservedSince433 + " " + strings.Join(worker.Words(text), " "))))
		imports := worker.HeaderOf(source)
		return fmt.Sprintf("%s\nrun_meta (String.splitOn %q \" \").forM (Lean.Parser.addToken · .local)\n%s",
			cmp.Or(imports, "import Lean"), strings.Join(words, " "), source[len(imports):])
	})
	require.Empty(t, proveAndJudge(t))
}

func newProject(t *testing.T) lake.Options {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"lakefile.toml": "name = \"p\"\n\n[[lean_lib]]\nname = \"P\"\n",
		"P.lean":        "theorem easy (a b : Nat) (h : a < b) : a + 1 ≤ b + b := by\n  sorry\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return lake.Options{Dir: dir, Data: t.TempDir(), Trusted: true}
}

// proveAndJudge finds a goal, proves it, has the judge take that proof and refuse a sorry, and returns the warnings.
func proveAndJudge(t *testing.T) (warnings []string) {
	options := newProject(t)
	options.Warn = func(text string) { warnings = append(warnings, text) }
	opened, err := lake.Open(t.Context(), options)
	require.NoError(t, err)
	defer func() { require.NoError(t, opened.Close()) }()
	var goals []node.Goal
	require.NoError(t, opened.Scan(t.Context(), func(f node.File) { goals = f.Goals }))
	require.Len(t, goals, 1)
	hole, err := opened.Hole(t.Context(), project.Goal{Subject: goals[0].Subject})
	require.NoError(t, err)
	result, err := prover.Prover{Hole: hole}.Search(t.Context(), 10*time.Second)
	require.NoError(t, err)
	require.Equal(t, node.ResultProof, result.Kind, result.Lesson)
	judged, err := hole.Judge(t.Context(), result.Certificate, nil)
	require.NoError(t, err)
	require.Equal(t, verify.Accept, judged.Outcome, judged.Reason)
	judged, err = hole.Place(t.Context(), []byte("sorry"), nil)
	require.NoError(t, err)
	require.Equal(t, verify.Reject, judged.Outcome)
	return warnings
}
