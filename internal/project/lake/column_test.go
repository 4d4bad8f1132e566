package lake

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAProblemsColumnCountsAsAFaultsDoes(t *testing.T) {
	f := &File{source: &source{}, text: "-- é\nexample (𝕜 : Nat) := gone\n", breakages: []breakage{{Blamed: 30, Message: "no"}}}
	require.Equal(t, 23, f.fault(f.breakages[0]).Column)
	require.Equal(t, "2:23: no", f.problem(f.breakageErrors()))
	require.Equal(t, "2:1: no (and 1 more)", f.problem([]string{"2:0: no", "2:21: no"}))
	require.Equal(t, "time: out: no", f.problem([]string{"time: out: no"}))
}
