package lake

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEditedFileIsReadAsIfAfresh(t *testing.T) {
	t.Parallel()
	comment := "-- " + strings.Repeat("filler ", 40)
	var lines []string
	for i := range 8 {
		lines = append(lines, fmt.Sprintf("def d%d := %[1]d", i), comment, fmt.Sprintf("theorem t%d : d%[1]d = %[1]d := sorry", i), comment)
	}
	text := func() string { return strings.Join(lines, "\n") + "\n" }
	c := newProject(t, map[string]string{"P/A.lean": text()})
	random := rand.New(rand.NewPCG(1, 2))
	// Some of these go on with the command above them.
	edits := []string{"  + 1", "namespace N", "variable (n : Nat) in", "example : nonsense := sorry", "/- open", "-/", "open Nat"}
	for _, edit := range edits {
		lines = slices.Insert(lines, len(lines)/2+random.IntN(len(lines)/2), edit)
		writeFiles(t, c.dir, map[string]string{"P/A.lean": text()})
		resumed, err := c.Read(t.Context(), "P/A.lean")
		require.NoError(t, err)

		// A change in the first line leaves nothing to go on from.
		lines[0] += " "
		writeFiles(t, c.dir, map[string]string{"P/A.lean": text()})
		afresh, err := c.Read(t.Context(), "P/A.lean")
		require.NoError(t, err)
		require.Equal(t, afresh.Problem, resumed.Problem, edit)
		require.Len(t, resumed.Goals, len(afresh.Goals), edit)
		for i, goal := range afresh.Goals {
			require.Equal(t, []any{goal.Subject, goal.Line}, []any{resumed.Goals[i].Subject, resumed.Goals[i].Line}, edit)
		}
	}
}
