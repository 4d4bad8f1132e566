package prover_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/prover/provertest"
)

func TestALibrarysHiddenBodyIsNotBlamed(t *testing.T) {
	lesson := provertest.SearchAll(t, "Hidden")["beside_bits"].Lesson
	require.Contains(t, lesson, "`secret` is `opaque`")
	require.NotContains(t, lesson, "expose")
}
