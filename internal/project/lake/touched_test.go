package lake

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAChangeTouchesTheGoalsWhoseMeaningItAlters(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"P/A.lean": `def base : Nat := 3
def limit : Nat := base + 1
structure Box where
  size : Nat
instance : Add Box := ⟨fun a b => ⟨a.size + b.size⟩⟩
theorem plain (n : Nat) : n ≤ n := by
  sorry
variable (m : Nat)
theorem below : m ≤ m := sorry
`,
		"P/B.lean": "import P.A\ntheorem far : limit = 4 := sorry\ntheorem added (a : Box) : (a + a).size = 2 * a.size := sorry\n",
	}
	c := newProject(t, files)
	for _, test := range []struct{ now, was, touched string }{
		{"theorem plain (n : Nat) : n ≤ n := by\n", "/-- Was documented. -/\ntheorem plain (n : Nat) :\r\n  n ≤ n := by -- and laid out\n", ""},
		{"n ≤ n", "n = n", "P.A:plain"},
		{"  sorry", "  omega", "P.A:plain"},
		{"base : Nat := 3", "base : Nat := 2", "P.B:far"},
		{"a.size + b.size", "a.size * b.size", "P.B:added"},
		{"(m : Nat)", "(m : Int)", "P.A:below"},
	} {
		after := files["P/A.lean"]
		var tasks []string
		for _, file := range must(c.Touched(t.Context(), []Revision{{"P/A.lean", strings.Replace(after, test.now, test.was, 1), after}}))(t) {
			for _, goal := range file.Goals {
				tasks = append(tasks, string(goal.Task))
			}
		}
		require.Equal(t, test.touched, strings.Join(tasks, " "), test.now)
	}
}
