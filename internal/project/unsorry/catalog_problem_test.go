package unsorry

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
)

// The node keeps a pull request open only if its goal's own file has the problem.
func TestAMalformedRecordsProblemIsOnItsGoalsFileUnlessThatIsProved(t *testing.T) {
	r := newRepo(t)
	r.goal("a", "")
	p := r.open(nil)
	goals, _ := scan(t, p)
	broken := map[string]bool{}
	rescan := func() {
		require.NoError(t, p.Scan(t.Context(), func(file node.File) { broken[file.Path] = file.Problem != "" }))
	}
	r.write("goals/a.aisp", "")
	rescan()
	require.True(t, broken[goals[0].File])
	r.index("a")
	rescan()
	require.False(t, broken[goals[0].File])
}
