package git_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
)

func TestManyFetchesLeaveFewFilesAndLoseNothing(t *testing.T) {
	upstream := gittest.New(t, map[string]string{"a": "0"})
	clone := gittest.Clone(t, upstream.Dir)
	var names []string
	want := map[string]git.ID{}
	for i := range 8 {
		branch := fmt.Sprint("proposal", i)
		gittest.Run(t, upstream, "switch", "--quiet", "--create", branch, "main")
		pushed := gittest.Commit(t, upstream, map[string]string{"a": branch})
		fetched, err := clone.FetchOnce(t.Context(), upstream.Dir, branch)
		require.NoError(t, err)
		require.Equal(t, pushed, fetched)
		require.NoError(t, clone.Pack(t.Context()))
		names, want[string(pushed[:10])] = append(names, string(pushed[:10])), pushed
	}
	require.Len(t, strings.Fields(gittest.Run(t, clone, "for-each-ref", "--format=%(refname)", "refs/qedmesh")), 1)
	require.Regexp(t, `(?s)^count: 0\n.*\npacks: [1-4]\n`, gittest.Run(t, clone, "count-objects", "-v"))

	held, err := clone.LocalCommits(t.Context(), append(names, strings.Repeat("1", 40)))
	require.NoError(t, err)
	require.Equal(t, want, held)
}
