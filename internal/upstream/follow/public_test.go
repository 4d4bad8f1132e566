package follow_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/node"
)

func TestOnlyWhatUpstreamHasIsPublic(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{
		"Same.lean": "a\n", "Crlf.lean": "a\n", "Behind.lean": "a\n", "Edited.lean": "a\n", "Hidden.lean": "a\n", "Late.lean": "a\n",
		"src/Lib/Base.lean": "a\n", "Uses.lean": "import Lib.Base\n", "UsesUses.lean": "import Uses\n",
		"Respelt.lean": "import «caf\u00e9»\n",
	})
	gittest.Commit(t, w.upstream, files{"Behind.lean": "b\n"})
	gittest.Commit(t, w.clone, files{"Committed.lean": "a\n", "src/Lib/Base.lean": "b\n", ".gitignore": "Ignored.lean\n"})
	gittest.Run(t, w.clone, "update-index", "--assume-unchanged", "Hidden.lean")
	require.NoError(t, fsutil.WriteFiles(w.clone.Dir, files{"Crlf.lean": "a\r\n", "Edited.lean": "b\n", "Hidden.lean": "b\n", "Untracked.lean": "a\n", "Ignored.lean": "a\n", "Cafe\u0301.lean": "a\n"}))

	head, err := w.options.Upstream.Fetch(t.Context())
	require.NoError(t, err)
	public, err := follow.FindPublic(t.Context(), w.clone, head)
	require.NoError(t, err)
	require.NoError(t, fsutil.WriteFiles(w.clone.Dir, files{"Late.lean": "b\n"}))
	for _, name := range []string{"Same", "Crlf", "Behind"} {
		require.True(t, public.Contains(name+".lean"), name)
	}
	for _, name := range []string{"Edited", "Hidden", "Late", "Committed", "Untracked", "Ignored", "Uses", "UsesUses", "Respelt", "Missing"} {
		require.False(t, public.Contains(name+".lean"), name)
	}
}

func TestGoalsAreUnpushedUntilUpstreamIsKnownToHaveThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, unsorryGoals("old"))
	gittest.Commit(t, w.clone, unsorryGoals("new"))
	goals := follow.MarkUnpushed(unsorry.Open(unsorry.Options{Lake: lake.Options{Dir: w.clone.Dir}}), w.options.Upstream, w.options.Tell)
	unpushed := map[crdt.Task]bool{}
	scan := func() map[crdt.Task]bool {
		_, _ = w.options.Upstream.Fetch(t.Context()) // it fails at first
		require.NoError(t, goals.Scan(t.Context(), func(file node.File) { unpushed[file.Goals[0].Task] = file.Goals[0].Unpushed }))
		return unpushed
	}

	require.NoError(t, os.Rename(w.upstream.Dir, w.upstream.Dir+".away"))
	require.Equal(t, map[crdt.Task]bool{"old": true, "new": true}, scan())
	require.NoError(t, os.Rename(w.upstream.Dir+".away", w.upstream.Dir))
	require.Equal(t, map[crdt.Task]bool{"old": false, "new": true}, scan())
	gittest.Commit(t, w.upstream, unsorryGoals("new"))
	require.Equal(t, map[crdt.Task]bool{"old": false, "new": false}, scan())
}
