package worker

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyNamesAreEscaped(t *testing.T) {
	reserved := newlyReserved("given\nrecall?\ndef\n:=\nterm%\ns")
	for source, want := range map[string]string{
		`def f (given : Nat) := given + 1`:      `def f («given» : Nat) := «given» + 1`,
		`{ r with recall? := r.recall? }`:       `{ r with «recall?» := r.recall? }`,
		`given.name given' forgiven «given»`:    `given.name given' forgiven «given»`,
		`"given" s!"given {given} \{given}"`:    `"given" s!"given {«given»} \{given}"`,
		`s!"{f "given" given}" ++ '"' ++ given`: `s!"{f "given" «given»}" ++ '"' ++ «given»`,
		"-- \"{given}\"\ngiven /- \" -/ given":  "-- \"{given}\"\n«given» /- \" -/ «given»",
	} {
		require.Equal(t, want, escapeReserved(source, reserved))
	}
}

func FuzzEscapingAddsOnlyBrackets(f *testing.F) {
	f.Add(`def f (given : Nat) := s!"{given} \" {"}"}" -- given`)
	f.Add(`m!"{s!"{given}"}" «`)
	bare := strings.NewReplacer("«", "", "»", "").Replace
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(source, "")
		require.Equal(t, source, escapeReserved(source, nil))
		require.Equal(t, bare(source), bare(escapeReserved(source, map[string]bool{"given": true})))
	})
}
