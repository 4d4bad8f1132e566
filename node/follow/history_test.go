package follow

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAGoalThatStopsBeingAHoleIsNotAlwaysMerged(t *testing.T) {
	const start = "theorem N.t.{u} : P := sorry\ninstance : C := sorry\n"
	holes := []crdt.Task{"A:N.t#1", "A:N.t#2", "A:instC"}
	for name, c := range map[string]struct {
		text, problem string
		left, merged  []crdt.Task
	}{
		"one hole filled":     {text: start, left: holes[1:], merged: holes[:1]},
		"all filled":          {text: start, merged: holes},
		"a hole restated":     {text: start, left: []crdt.Task{"A:N.t#2", "A:N.t#3", "A:instC"}},
		"an instance deleted": {text: "theorem N.t.{u} : P := sorry\n", left: holes[:2]},
		"renamed":             {text: "theorem t' : P := p", left: holes[2:]},
		"commented out":       {text: "/- theorem t : P := p -/", left: holes[2:]},
		"made an axiom":       {text: "axiom t : P", left: holes[2:]},
		"it does not compile": {text: start, problem: "line 1"},
		"the file is deleted": {},
	} {
		dir := t.TempDir()
		h, err := loadHistory(filepath.Join(dir, goalsFile), dir)
		require.NoError(t, err)
		observe := func(text, problem string, tasks []crdt.Task) []crdt.Task {
			require.NoError(t, os.RemoveAll(filepath.Join(dir, "A.lean")))
			if text != "" {
				require.NoError(t, os.WriteFile(filepath.Join(dir, "A.lean"), []byte(text), 0o600))
			}
			file := node.File{Path: "A.lean", Problem: problem}
			for _, task := range tasks {
				file.Goals = append(file.Goals, node.Goal{Subject: crdt.Subject{Task: task}})
			}
			return h.observe(file)
		}
		observe(start, "", holes)
		require.Equal(t, c.merged, observe(c.text, c.problem, c.left), name)
		observe(start, "", holes)
		require.Empty(t, h.catchUp(), "a goal that opens again is no longer merged")
	}
}
