package unsorry

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/node"
)

// repo is an unsorry repository for a test.
type repo struct {
	testing.TB
	root string
}

func newRepo(t *testing.T) repo {
	r := repo{t, filepath.Join(t.TempDir(), "dépôt à moi")}
	r.write("lean-toolchain", "leanprover/lean4:v4.33.0\n")
	return r
}

func (r repo) write(path, content string) {
	path = filepath.Join(r.root, path)
	require.NoError(r, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(r, os.WriteFile(path, []byte(content), 0o600))
}

func (r repo) read(path string) string {
	content, err := os.ReadFile(filepath.Join(r.root, path))
	require.NoError(r, err)
	return string(content)
}

// goalText returns an open goal's record, with more fields at the end of its last block.
func goalText(id, more string) string {
	return fmt.Sprintf(`𝔸5.1.goal.%s@2026-01-02
γ≔unsorry.goal
⟦Ω:Goal⟧{
  id≜%[1]s
  phase≜prove
  status≜open
  difficulty≜2
}
⟦Λ:Artifact⟧{
  lean≜goals/%[1]s.lean
  sha≜∅
%s}
⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩
`, id, more)
}

func (r repo) goal(id, more string) {
	r.goalOf(id, more, fmt.Sprintf("theorem t_%s : True := by\n  sorry\n", moduleStem(crdt.Task(id))))
}

func (r repo) goalOf(id, more, lean string) {
	r.write("goals/"+id+".aisp", goalText(id, more))
	r.write("goals/"+id+".lean", lean)
}

func (r repo) open(variables map[string]string) *Project {
	settings, err := ReadSettings(func(name string) string { return variables[name] })
	require.NoError(r, err)
	root, ok := Detect(r.root)
	require.True(r, ok)
	p := Open(Options{Lake: lake.Options{Dir: root, Data: r.TempDir(), Workers: 2, Trusted: true}, Settings: settings})
	r.Cleanup(func() { require.NoError(r, p.Close()) })
	return p
}

// scan returns the goals and the problems that a Scan reports, in order.
func scan(t testing.TB, p *Project) (goals []node.Goal, problems []string) {
	require.NoError(t, p.Scan(t.Context(), func(file node.File) {
		goals = append(goals, file.Goals...)
		if file.Problem != "" {
			problems = append(problems, file.Path+": "+file.Problem)
		}
	}))
	return goals, problems
}

func ids(goals []node.Goal) (ids []string) {
	for _, goal := range goals {
		ids = append(ids, string(goal.Task))
	}
	return ids
}
