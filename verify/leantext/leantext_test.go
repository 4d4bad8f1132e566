package leantext

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type part struct {
	kind Kind
	text string
}

// phrases are texts that mean the same wherever they stand between line ends.
var phrases = [][]part{
	{{Comment, `-- a " /-`}},
	{{Comment, "/- a /- \" -/\n-- -/"}},
	{{DocComment, "/--/ a /- b -/ -/"}, {DocComment, "/-! a -/"}},
	{{String, `"a \" -- {b} \\"`}},
	{{String, `r"a\"`}, {String, `r##"a "# /- "##`}},
	{{Name, "s!"}, {String, `"a \{ {`}, {Symbol, "{"}, {String, `"}"`}, {Symbol, "}"}, {String, `} -- {`}, {Name, "m!"}, {String, `"b"`}, {String, `}"`}},
	{{Char, `'"'`}, {Char, `'\''`}, {Char, `'\u03b1'`}, {Char, `'\x41'`}, {Char, `'«'`}},
	{{Name, "h'"}, {String, `"'"`}},
	{{Name, "xs"}, {Symbol, "["}, {Symbol, "0x1f"}, {Symbol, "]'"}, {Name, "h'"}},
	{{Symbol, "''"}, {Name, "s'"}},
	{{Name, `Nat.«a -- "b».α₁?`}, {Symbol, "."}, {Symbol, "1"}},
	{{Name, "for"}, {String, `"\""`}},
}

func TestTokensAreThoseThatTheTextWasMadeOf(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text string
		var want []Token
		for range 12 {
			for _, p := range slices.Concat(phrases[random.IntN(len(phrases))], []part{{Space, "\n \t"}}) {
				want = append(want, Token{p.kind, len(text), p.text})
				text += p.text
			}
		}
		require.Equal(t, want, slices.Collect(Tokens(text)), "seed %d", seed)
	}
}

func FuzzTokensCoverTheText(f *testing.F) {
	for _, seed := range []string{"/-", `"\`, `s!"{`, "a.«", `r#"`, `'\u`, "'", "\xff."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		require.Equal(t, text, Map(text, func(token Token) string {
			require.Equal(t, end, token.Start)
			require.NotEmpty(t, token.Text)
			end = token.End()
			return token.Text
		}))
	})
}
