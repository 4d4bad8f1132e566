package crdt_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
)

func TestOnlyAnInnerHolesSuffixIsCutFromItsDeclaration(t *testing.T) {
	for _, task := range []crdt.Task{"M:bead", "M:«a#b»", "M:a#", "#5b45e0", "M:example#ca716a", "M:a-s1", "decade"} {
		require.Equal(t, task, task.Declaration())
	}
	for _, declaration := range []crdt.Task{"M:bead", "M:«a#b»", "M:Tree.example", "M:counterexample"} {
		require.Equal(t, declaration, (declaration + "#5b45e0").Declaration())
	}
}
