// Package provertest runs the tactic lane on a file in a test's testdata, with real Lean.
package provertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// SearchAll runs the tactic lane on each goal of a file in testdata, and returns the results by declaration.
func SearchAll(t *testing.T, module string) map[string]node.Result {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", module+".lean"))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, module+".lean"), source, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lakefile.toml"), []byte("name = \"p\"\n[[lean_lib]]\nname = \""+module+"\"\n"), 0o600))
	goals, err := lake.Open(t.Context(), lake.Options{Dir: dir, Data: t.TempDir(), Trusted: true, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, goals.Close()) })
	var file node.File
	require.NoError(t, goals.Scan(t.Context(), func(f node.File) { file = f }))
	require.Len(t, file.Goals, strings.Count(string(source), "sorry"), file.Problem)

	results := map[string]node.Result{}
	var hints []crdt.Hint
	for _, goal := range file.Goals {
		hole, err := goals.Hole(t.Context(), project.Goal{Subject: goal.Subject})
		require.NoError(t, err)
		name := strings.TrimPrefix(string(goal.Task), module+":")
		// As a node does, it tries a small budget first, and hands on the lemmas that were proved.
		for _, budget := range []time.Duration{500 * time.Millisecond, 10 * time.Second} {
			if results[name].Kind == node.NoResult {
				results[name], err = prover.Prover{Hole: hole, Hints: hints}.Search(t.Context(), budget)
				require.NoError(t, err)
				hints = append(hints, results[name].Learned...)
			}
		}
	}
	return results
}

// RequireProved checks that each result is a proof, and that plain Lean takes the file with them in it.
func RequireProved(t *testing.T, module string, results map[string]node.Result) {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", module+".lean"))
	require.NoError(t, err)
	filled := string(source)
	for name, result := range results {
		require.Equal(t, node.ResultProof, result.Kind, "%s: %s", name, result.Lesson)
		at := strings.Index(filled, "theorem "+name+" ")
		proof := strings.ReplaceAll("\n"+string(result.Source), "\n", "\n  ")
		filled = filled[:at] + strings.Replace(filled[at:], " sorry", proof, 1)
	}
	lean, err := toolchain.Find("")
	require.NoError(t, err)
	plain := exec.CommandContext(t.Context(), lean.Bin("lean"), "--stdin")
	plain.Stdin = strings.NewReader(filled)
	said, err := plain.CombinedOutput()
	require.NoError(t, err, "%s", said)
	require.Empty(t, string(said), "not even a warning")
}
