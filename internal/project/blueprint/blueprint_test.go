package blueprint

import (
	"strings"
	"testing"
	"testing/fstest"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

const chapter = `\begin{definition}\label{def:double}\lean{P.double}\leanok Twice a number.\end{definition}
\begin{lemma}[Parité]
  \label{lem:parité} \lean{P.double\_even,
    P.double_even'} \uses{def:double} \discussion{\#12}
  It is even: \begin{equation}\label{eq:1} 2 \mid 2n \end{equation}
\end{lemma}
% \begin{proof} Commented out. \end{proof}
\begin{proof}\leanok
  Évident, 100\% of the time. % or so
  \begin{itemize}\item Unfold. \uses{lem:other}\end{itemize}
\end{proof}
\begin{sublemma}\label{lem:other}\lean{other}\notready \end{sublemma}
\begin{theorem}\label{informal} No Lean yet. \end{theorem}
\begin{proof} Not that of other. \end{proof}
\iffalse \begin{lemma}\lean{hidden}\end{lemma} \fi
\input{deep/end}
`

func latexOf(files map[string]string) Blueprint {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var b Builder
	b.AddLaTeX(folder)
	return b.Build()
}

func TestLaTeX(t *testing.T) {
	even := Entry{
		Label: "lem:parité", Uses: []string{"P.double", "other"}, Issue: 12,
		Proof: "Évident, 100\\% of the time.   \\begin{itemize}\\item Unfold. \\end{itemize}",
	}
	want := Blueprint{
		"P.double": {Label: "def:double"}, "P.double_even": even, "P.double_even'": even,
		"other": {Label: "lem:other", NotReady: true},
		"main":  {Label: "main", Proof: "By parity.", Uses: []string{"P.double_even", "P.double_even'"}},
	}
	for _, saved := range []func(string) string{
		strings.Clone,
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		require.Equal(t, want, latexOf(map[string]string{
			"web.tex":              saved("\\begin{document}\n\\input{content}\n%\\input{old}\n\\input{../../secret}\\input{/etc/passwd}\n\\end{document}"),
			"content.tex":          saved("\\input{chapter/été 1.tex}\n\\input content\n\\begin{theorem}\\label{main}\\lean{main}\\end{theorem}"),
			"chapter/été 1.tex":    saved(chapter),
			"chapter/deep/end.tex": saved("\\begin{proof}\n\\proves{main}\n\\uses{lem:parite\u0301, informal, missing}\nBy parity.\n\\end{proof}"),
			"old.tex":              `\begin{lemma}\lean{old}\end{lemma}`,
		}))
	}
}

const tagged = `import Architect
namespace P
@[blueprint "def:double" (statement := /-- Twice (a number]. -/)]
def double (n : Nat) := 2 * n

@[simp, blueprint
  "even"
  (title := "Parity")
  (proof := /-- Unfold
    the definition. -/)
  (uses := ["def:double", -"main"])
  (discussion := 715)]
theorem even : True := sorry

namespace Q
/-- Not the proof. -/
@[blueprint (proofUses := [Nat.add_comm]) (notReady := true)]
theorem main : True := by
  /-- First this. -/
  have := trivial
  /-- Then that. -/
  sorry_using [even]
theorem untagged : True := sorry
end Q
end P
attribute [blueprint "late" (proof := /-- Known. -/)] Nat.mul_comm
`

func TestArchitect(t *testing.T) {
	for _, text := range []string{tagged, strings.ReplaceAll(tagged, "\n", "\r\n")} {
		var b Builder
		b.AddLean(text)
		require.Equal(t, Blueprint{
			"P.double":     {Label: "def:double"},
			"P.even":       {Label: "even", Proof: "Unfold\nthe definition.", Uses: []string{"P.double"}, Issue: 715},
			"P.Q.main":     {Label: "P.Q.main", Proof: "First this.\n\nThen that.", Uses: []string{"Nat.add_comm", "P.even"}, NotReady: true},
			"Nat.mul_comm": {Label: "late", Proof: "Known."},
		}, b.Build())
	}
}

func TestOversizedTextIsCut(t *testing.T) {
	stated := `\begin{lemma}\lean{a}\end{lemma}`
	proof := latexOf(map[string]string{"web.tex": stated + `\begin{proof}` + "\x1b[2J" + strings.Repeat("é", MaxProof) + `\end{proof}`})["a"].Proof
	requireShowable(t, proof)
	require.True(t, strings.HasSuffix(proof, "é […]"))
	require.Empty(t, latexOf(map[string]string{"web.tex": stated + strings.Repeat(" ", MaxLaTeX)}))
}

func requireShowable(t *testing.T, proof string) {
	require.LessOrEqual(t, len(proof), MaxProof)
	require.True(t, utf8.ValidString(proof))
	require.False(t, strings.ContainsFunc(proof, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }))
}

func FuzzBlueprint(f *testing.F) {
	f.Add(chapter, tagged)
	f.Add(`\end{}\end{proof}\begin{proof}\input{web}\lean{a b,;}`, "@[blueprint (uses := [)] theorem a\nattribute ]")
	f.Fuzz(func(t *testing.T, latex, lean string) {
		var b Builder
		b.AddLaTeX(fstest.MapFS{"web.tex": {Data: []byte(latex)}})
		b.AddLean(lean)
		for name, entry := range b.Build() {
			requireShowable(t, entry.Proof)
			require.LessOrEqual(t, len(entry.Uses), MaxUses)
			require.NotContains(t, entry.Uses, name)
		}
	})
}
