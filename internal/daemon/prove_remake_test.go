package daemon

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func TestARefutationFromAnotherTextGetsANewCertificate(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, map[string]string{
		"lakefile.toml": "name = \"p\"\n[[lean_lib]]\nname = \"P\"\n", "P.lean": "theorem wrong : 1 = 2 := sorry\n",
	})
	upstream, err := lake.Open(t.Context(), lake.Options{Dir: repo.Dir, Data: t.TempDir(), Trusted: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, upstream.Close()) })
	var goals []node.Goal
	require.NoError(t, upstream.Scan(t.Context(), func(f node.File) { goals = f.Goals }))
	require.Len(t, goals, 1)
	hole, err := upstream.Hole(t.Context(), project.Goal{Subject: goals[0].Subject})
	require.NoError(t, err)

	found := node.Result{Kind: node.ResultRefutation, Source: []byte("decide"), Certificate: []byte("of the working tree")}
	remade := remake(t.Context(), hole, found)
	require.Equal(t, node.ResultRefutation, remade.Kind, remade.Errors)
	check, err := hole.JudgeRefutation(t.Context(), remade.Certificate, remade.Source)
	require.NoError(t, err)
	require.Equal(t, verify.Accept, check.Outcome, check.Reason)

	found.Source = []byte("exact unpushed_lemma")
	require.Equal(t, node.NoResult, remake(t.Context(), hole, found).Kind)
}
