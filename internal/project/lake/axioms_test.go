package lake

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

func TestAProjectsAxiomsAreNamedAndThenUsed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"lakefile.toml": lakefile,
		"P/Foreign.lean": "opaque encrypt : Nat → Nat\nopaque decrypt : Nat → Nat\nnamespace C\n" +
			"axiom roundtrip (n : Nat) : decrypt (encrypt n) = n\nend C\n",
		"P/Use.lean": `import P.Foreign
theorem twice (a : Nat) : decrypt (decrypt (encrypt (encrypt a))) = a := sorry
axiom Key : Type
theorem symm (a b : Key) (h : a = b) : b = a := sorry
opaque size : Nat
@[simp] private axiom small : size % 2 < 2 ∧ size < 3
theorem bounded : size < 5 := sorry
theorem needless : size % 2 < 2 := sorry
def modulus : {n : Nat // 1 < n} := ⟨65537, by native_decide⟩
theorem compiled (a : Nat) : a % modulus.val ≤ a := sorry
`,
		"P/Apart.lean": "theorem apart : 1 < 2 := sorry\n",
	})
	var allowed []string
	c := open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true, Axioms: func(Root) ([]string, error) { return allowed, nil }})
	c.scan(t)
	require.Contains(t, c.goal(t, "P.Use:symm").Unfillable, `put axioms = ["Key"] under [proofs] in qedmesh.toml`)
	require.Contains(t, c.fail(t, c.goal(t, "P.Use:twice")).Lesson, `put axioms = ["C.roundtrip"]`)
	c.prove(t, c.goal(t, "P.Use:needless"))
	binding := func(name string) crdt.Hash { return c.goal(t, name).Binding }
	apart, twice := binding("P.Apart:apart"), binding("P.Use:twice")

	allowed = []string{"C.roundtrip", "Key", "small"}
	c.scan(t)
	require.Equal(t, apart, binding("P.Apart:apart"), "no allowed axiom is in its scope")
	require.NotEqual(t, twice, binding("P.Use:twice"))
	require.Contains(t, c.goal(t, "P.Use:compiled").Unfillable, "trusts compiled code")
	proofs := []project.Proof{c.prove(t, c.goal(t, "P.Use:twice")), c.prove(t, c.goal(t, "P.Use:symm"))}
	bounded := c.open(t, project.Goal{Subject: c.goal(t, "P.Use:bounded").Subject})
	split := must(bounded.Split(t.Context(), []byte("have h : size < 4 := by sorry\nhave := small\nomega"), nil))(t)
	require.Equal(t, accepted, split.Verdict)
	found := must(c.open(t, project.Goal{Subject: c.goal(t, "P.Use:bounded").Subject}).Place(t.Context(), []byte("have := small\nomega"), nil))(t)
	require.Equal(t, accepted, found.Verdict)
	require.Len(t, must(c.Fill(t.Context(), proofs))(t).Filled, 2)

	before := binding("P.Use:needless")
	c.edit(t, "P/Foreign.lean", "(encrypt n) = n", "(encrypt n) ≤ n")
	c.scan(t)
	require.NotEqual(t, before, binding("P.Use:needless"), "an allowed axiom says something else")
}

func TestMisspeltAxiomsAreErrors(t *testing.T) {
	t.Parallel()
	sources := slices.Values([][]byte{[]byte("namespace C\r\naxiom roundtrip : True\r\ntheorem proved : True := trivial\r\nend C\r\n-- axiom gone\nassume_fact byMacro\n")})
	require.NoError(t, checkAxioms([]string{"C.roundtrip", "byMacro"}, sources))
	require.ErrorIs(t, checkAxioms([]string{"C.proved"}, sources), errNoAxiom)
	for _, name := range []string{"C.roundtirp", "roundtrip", "D.roundtrip"} {
		require.ErrorContains(t, checkAxioms([]string{name}, sources), "no axiom "+name+" (did you mean C.roundtrip?)")
	}
	require.ErrorContains(t, checkAxioms([]string{"gone"}, sources), "no axiom gone")
}
