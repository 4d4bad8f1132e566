package lake

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAListingServesUntilAFileChanges(t *testing.T) {
	c := newProject(t, map[string]string{"P/A.lean": "theorem a : 1 = 1 := sorry\n", "P/B.lean": "theorem b : 2 = 2 := sorry\n"})
	c.scan(t)
	options := c.options
	options.ListOnly = true

	listed := open(t, options)
	listed.scan(t)
	require.Equal(t, c.seen, listed.seen)
	require.Empty(t, listed.files, "no file's reading was needed")
	require.Empty(t, listed.scan(t))

	c.edit(t, "P/B.lean", "sorry", "rfl")
	later := open(t, options)
	require.Equal(t, []string{"P/A.lean"}, later.scan(t))
	require.Equal(t, []string{"P/B.lean"}, listed.scan(t))
	require.Empty(t, listed.goals("P.B:b"))
}
