package unsorry

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/internal/project/prooftext"
)

const oneLineRecord = "𝔸5.1.lemma.abc@2026-01-02\n⟦Ω:Lemma⟧{sha≜1; goal ≜ g ;rule; sub₁≜⟨id≜a,sha≜b⟩; none≜}\n⟦Λ⟧{sha≜2;deps≜⟨a, b⟩}\n⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩"

func TestFieldsShareOneNamespaceAndTheFirstWins(t *testing.T) {
	r, err := parseRecord(oneLineRecord)
	require.NoError(t, err)
	require.Equal(t, "1", r.get("sha"))
	require.Equal(t, "g", r.get("goal"))
	require.Equal(t, "⟨id≜a,sha≜b⟩", r.get("sub₁"))
	require.Equal(t, []string{"a", "b"}, r.list("deps"))
	require.Empty(t, r.get("δ"), "the evidence is not a block")

	r.set("aff", "1", "sha")
	require.Equal(t, strings.Replace(oneLineRecord, "sha≜1;", "sha≜1; aff≜1;", 1), r.String())
}

func TestMarkingAGoalProvedChangesOnlyItsThreeLines(t *testing.T) {
	s, err := parseStatement("theorem a : True := sorry")
	require.NoError(t, err)
	for more, after := range map[string]string{
		"  depth≜1\n":  "  aff≜1\n  depth≜1\n",
		"  aff≜-20\n":  "  aff≜-19\n",
		"  aff≜high\n": "  aff≜1\n",
	} {
		want := strings.NewReplacer("≜open", "≜proved", "∅", s.sha()).Replace(goalText("a", after))
		for _, save := range []func(string) string{strings.Clone, onWindows} {
			edit, err := markProved("a", []byte(save(goalText("a", more))), s)
			require.NoError(t, err)
			require.Equal(t, save(want), string(edit.After))
		}
	}
}

func onWindows(text string) string {
	return prooftext.ByteOrderMark + strings.ReplaceAll(text, "\n", "\r\n")
}

func TestAnyLayoutRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := rapid.StringMatching(`[ \t]{0,2}`)
		values := rapid.MapOf(rapid.StringMatching(`[a-zγ]{1,4}`), rapid.StringMatching(`([a-z∅⟨⟩≜"]( ?[a-z,])*)?`)).Draw(t, "values")
		text := "𝔸5.1.goal.g@2026-01-02\n⟦Ω:Goal⟧{"
		for key, value := range values {
			text += space.Draw(t, "") + key + space.Draw(t, "") + binds + space.Draw(t, "") + value +
				rapid.SampledFrom([]string{";", "\n", " \r\n", "; no field;", "}\n\n⟦Σ⟧{"}).Draw(t, "")
		}
		text += "}⟦Ε⟧⟨⟩"
		r, err := parseRecord(text)
		require.NoError(t, err)
		require.Equal(t, text, r.String())
		for key, value := range values {
			require.Equal(t, value, r.get(key))
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add(oneLineRecord)
	f.Add(onWindows(goalText("a", "  aff≜3\n")))
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := parseRecord(text); err == nil {
			require.Equal(t, text, r.String())
		}
		if _, err := parseGoal("a", text); err != nil {
			syntax, ok := errors.AsType[*syntaxError](err)
			require.True(t, ok)
			require.LessOrEqual(t, syntax.line, lineAt(text, len(text)))
			return
		}
		edit, err := markProved("a", []byte(text), statement{})
		require.NoError(t, err)
		proved, err := parseGoal("a", string(edit.After))
		require.NoError(t, err)
		require.True(t, proved.settled)
	})
}
