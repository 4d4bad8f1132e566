package daemon

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/node"
)

func TestABrokenProofIsKeptFromTheMeshUntilItIsCommitted(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, map[string]string{"README": ""})
	require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, "A b.lean"), []byte("typing"), 0o600))
	filter, now := uncommittedFilter{root: repo.Dir, marked: map[string]node.File{}}, time.Now()
	unreported := []node.File{{Path: "A b.lean", Goals: []node.Goal{{Broken: true}, {}}}}
	marks := func() (marks []bool) {
		now = now.Add(commitInterval)
		scan := func(_ context.Context, report func(node.File)) error {
			for ; len(unreported) > 0; unreported = unreported[1:] {
				report(unreported[0])
			}
			return nil
		}
		require.NoError(t, filter.scan(t.Context(), now, scan, func(f node.File) { marks = []bool{f.Goals[0].Uncommitted, f.Goals[1].Uncommitted} }))
		return marks
	}
	require.Equal(t, []bool{true, false}, marks())
	require.Empty(t, marks())
	gittest.Commit(t, repo, map[string]string{"A b.lean": "typed"})
	require.Equal(t, []bool{false, false}, marks())
}
