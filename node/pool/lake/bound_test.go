package lake

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyWhatCannotBeAHoleIsRuledOut(t *testing.T) {
	for text, want := range map[string]int{
		"":                                -1,
		"sorry":                           0,
		"by admit\r\n":                    3,
		"⟨sorry⟩ -- it admits no `sorry`": 3,
		"sorryAx admitGoal `sorry":        -1,
		"a.stop\n":                        -1,
		"by\n  stop\n  simp":              10,
	} {
		require.Equal(t, want, lastHoleBound([]byte(text)), text)
	}
}
