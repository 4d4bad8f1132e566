package leantext

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const outlined = `import Lean
/-! Notes.
theorem in_a_comment : True -/
namespace A.B
/-- Doc. -/
@[simp, blueprint "x" (uses := [a, "b"])
  (proof := /-- ] def no -/)]
private theorem one : True := by
  open Nat in
  trivial
-- theorem hidden
section Named
  variable (n : Nat)
  axiom été' : Nat
  instance (priority := low) named : Inhabited Nat := ⟨1⟩
  instance : Inhabited Nat := ⟨1⟩
end Named
set_option maxHeartbeats 1 in
open Nat in
theorem _root_.two : True := by
trivial
mutual
def f : Nat := 1
end
class inductive C | c
end A.B
structure S where
  /-- A field. -/
  prefix' : Nat
deriving Repr
example : True := sorry
#check S
`

func TestOutline(t *testing.T) {
	want := []string{
		"1-1 import ", "4-4 namespace ", "5-10 theorem A.B.one", "12-12 section ", "13-13 variable ", "14-14 axiom A.B.été'",
		"15-15 instance A.B.named", "16-16 instance ", "17-17 end ", "18-21 theorem two", "22-22 mutual ", "23-23 def A.B.f", "24-24 end ",
		"25-25 class A.B.C", "26-26 end ", "27-30 structure S", "31-31 example ", "32-32 # ",
	}
	for _, text := range []string{outlined, "\ufeff" + strings.ReplaceAll(outlined, "\n", "\r\n")} {
		var got []string
		for _, c := range Outline(text) {
			got = append(got, fmt.Sprintf("%d-%d %s %s", c.FirstLine, c.LastLine, c.Keyword, c.Name))
		}
		require.Equal(t, want, got)
	}
	found, _ := CommandAt(Outline(outlined), 9)
	require.Equal(t, "A.B.one", found.Name)
	_, covered := CommandAt(Outline(outlined), 11)
	require.False(t, covered)
}

func FuzzOutline(f *testing.F) {
	f.Add(outlined)
	f.Add("open A in\n@[\ninstance (priority\nend end.end")
	f.Fuzz(func(t *testing.T, text string) {
		last := 0
		for _, c := range Outline(text) {
			require.Greater(t, c.FirstLine, last)
			require.GreaterOrEqual(t, c.LastLine, c.FirstLine)
			require.Equal(t, c.Keyword, c.Tokens[c.Body].Text)
			last = c.LastLine
		}
	})
}
