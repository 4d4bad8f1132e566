package lake

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify/worker"
)

func TestOnlyWhatCannotBeAHoleIsRuledOut(t *testing.T) {
	for text, want := range map[string]int{
		"":                                -1,
		"sorry":                           0,
		"by admit\r\n":                    3,
		"⟨sorry⟩ -- it admits no `sorry`": 3,
		"sorryAx _ false":                 0,
		"skip <;> stop rfl":               17,
		"admitGoal `sorry":                -1,
		"a.stop\n":                        -1,
		"by\n  stop\n  simp":              10,
	} {
		require.Equal(t, want, lastHoleBound([]byte(text)), text)
	}
}

func TestOnlyAMentionIsTakenForNoHole(t *testing.T) {
	for text, want := range map[string]bool{
		"-- sorry\n/- a /- b -/ sorry -/":                  false,
		`def s := "a \" sorry"`:                            false,
		"macro \"m\" : term => `(sorry)":                   false,
		"def «admit» : Range := {\n  stop := 1 }":          false,
		`#check ('"', (sorry : Nat), '"')`:                 true,
		`#check ("--", (sorry : Nat))`:                     true,
		"proof_wanted t : True":                            true,
		"#guard_msgs in\nexample := s!\"{(sorry : Nat)}\"": true,
	} {
		require.Equal(t, want, mayHaveUnreportedHole(text, worker.Setup{}), text)
	}
}
