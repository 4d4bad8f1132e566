package unsorry

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAStatementIsReadAsUnsorryReadsIt(t *testing.T) {
	const source = "import Std\n-- a lemma to come\ndef my_lemma₁ := 1\ndef lemmaé := 2\nopen Nat\n\n" +
		"theorem demo_add_comm\u00a0(a b : ℕ) :\n  -- so\n    a + b = b + a := by\n  sorry\n"
	s, err := parseStatement(source)
	require.NoError(t, err)
	require.Equal(t, 7, s.line)
	require.Equal(t, "15c6c4e03a58be028d3e6dad36640cae2e3fcd43cd4934076f3f30fd0b4d57e4", s.sha())

	binding, err := bindingModule("M", s)
	require.NoError(t, err)
	require.Equal(t, "import Std\nimport Unsorry.M\n\nopen Nat\nset_option linter.unusedVariables false in\n"+
		"theorem demo_add_comm_binding_check : ∀ (a b : ℕ), a + b = b + a := demo_add_comm\n", binding)

	cut, err := parseStatement("lemma cut : let n := 1; n = 1 := sorry")
	require.NoError(t, err)
	require.Equal(t, "lemma cut : let n", cut.text)
}

func TestModulesAreNamedAfterGoals(t *testing.T) {
	require.Equal(t, "Putnam1966A1S1", moduleStem("putnam-1966-a1-s1"))
	require.Equal(t, "AB", moduleStem("a--b-"))
}

func TestALinterIsSilencedForTheTheoremAlone(t *testing.T) {
	const before, theorem = "/-- One. -/\ndef one := 1\n\n", "/-- It is - as it seems. -/\n@[simp]\ntheorem t : one = 1 := rfl\n"
	s, err := parseStatement(before + theorem)
	require.NoError(t, err)
	silenced := silence(before+theorem, s, []string{"linter.x"})
	require.Equal(t, before+"set_option linter.x false in\n"+theorem, silenced)
}

func TestGateAsWordsAreFoundEvenInComments(t *testing.T) {
	for _, banned := range []string{"by native_decide", "-- no sorry", "set_option\n  autoImplicit\ttrue"} {
		require.Error(t, checkText("A.lean", []byte(banned)), banned)
	}
	require.NoError(t, checkText("A.lean", []byte("import Unsorry.A\ntheorem no_sorry")))
}

func TestOnlyTheGoalsOwnCommentsAreCensored(t *testing.T) {
	const head, tail = "a -- sorry\n/- kept -/ /- an /- axiom -/ -/ \"-- sorry\" ", " -- sorry"
	const proof = `include_/- sorry -/str '\"' "/-"`
	require.Equal(t, "a \n/- kept -/ /- an /- ***** -/ -/ \"-- sorry\" "+proof+" ", withoutBannedComments(head+"sorry"+tail, head+proof+tail))
}

func FuzzStatement(f *testing.F) {
	f.Add("import A\n-- c\n/-- d -/\ntheorem t {a : T} (h : a) : \"b\" := by\n  sorry")
	f.Fuzz(func(t *testing.T, source string) {
		require.LessOrEqual(t, len(withoutBannedComments(source, source)), len(source))
		s, err := parseStatement(source)
		if err != nil {
			return
		}
		_, _ = s.closedType()
		require.NotContains(t, s.text, ":=")
		silenced := silence(source, s, []string{"linter.x"})
		require.Len(t, silenced, len(source)+len("set_option linter.x false in\n"))
		require.True(t, strings.Contains(s.text, s.name))
	})
}
