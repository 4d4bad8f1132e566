package lake

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Each goal of testdata/moves needs another kind of move.
func TestTheSearchHasEveryKindOfMove(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/moves")))
	c := open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true})
	c.scan(t)
	var proofs []project.Proof
	prove := func(goal, with string) {
		proof := c.prove(t, c.goal(t, "Moves."+goal))
		require.Contains(t, string(proof.Source), with, goal)
		proofs = append(proofs, proof)
	}
	for tactic := range strings.FieldsSeq("ring field_simp norm_num linarith nlinarith positivity gcongr aesop") {
		prove("Imported:by_"+tactic, tactic)
	}
	prove("General:generalizes", "induction")
	prove("General:followsTheFunction", "fun_induction halve")
	prove("General:inductsOnADerivation", "induction first")
	prove("General:findsAWitness", "")
	prove("General:chainsLemmas", "relax")
	prove("General:citesTheLibrary", "lcm_mul_left")
	prove("General:isExtensional", "")
	prove("General:above_all", "37")
	prove("General:introducesImplicits", "intro a b ")
	require.Len(t, c.fill(t, proofs...).Filled, len(proofs))
	c.requireBuilds(t)
}

// The equations that Lean derives for a match are private to the module that asks.
func TestLemmasDerivedForOneFileStayOutOfTheNext(t *testing.T) {
	t.Parallel()
	const recursion = "def %s : Nat → Nat → Nat\n  | _, 0 => 1\n  | 0, _ + 1 => 0\n  | n + 1, k + 1 => %[1]s n k + 2\n"
	c := newProject(t, map[string]string{
		"P/Base.lean":  fmt.Sprintf(recursion, "f") + fmt.Sprintf(recursion, "g"),
		"P/First.lean": "import P.Base\ntheorem t (n : Nat) : f n 0 = 1 := sorry\n",
		"P/B.lean":     "import P.Base\ntheorem t (n : Nat) : f n 0 = g n 0 := sorry\n",
	})
	c.scan(t)
	certify := func(goal, source string) string {
		result, err := c.named(t, goal).Offer(t.Context(), []byte(source), 0)
		require.NoError(t, err)
		require.Equal(t, node.ResultProof, result.Kind, result.Errors)
		return string(result.Certificate)
	}
	require.Contains(t, certify("P.First:t", "simp [f]"), "First")
	require.NotContains(t, certify("P.B:t", "simp [f, g]"), "First")
}

func TestABriefBudgetStillRefutes(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": "theorem t (n : Nat) : n < 2 := sorry\n"})
	c.scan(t)
	result, err := c.named(t, "P.A:t").Search(t.Context(), 199*time.Millisecond)
	require.NoError(t, err)
	require.Equal(t, "n = 2", result.Counterexample)
}

func TestTextInAStringOfAProofIsNeverRun(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": "import Lean\ntheorem t (a b : Nat) (h : a < b) : a ≤ b := sorry\n"})
	c.scan(t)
	const source = "have _s := \"\nrun_tac (IO.Process.forceExit 0 : IO Unit) -- \"; exact Nat.le_of_lt h"
	require.Equal(t, accepted, c.place(t, c.goal(t, "P.A:t"), source))
}

func TestALimitOfLeansDecidesNothing(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": `theorem wrong : ∀ n : Fin 3000, n.val * n.val < 8000000 := sorry
theorem long (a : Nat) : a + 0 + 0 + 0 = a * 1 := sorry
`})
	c.scan(t)
	_, verdict, err := c.named(t, "P.A:wrong").CheckRefutation(t.Context(), []byte("decide"), time.Minute)
	require.NoError(t, err)
	require.Equal(t, verify.Undecided, verdict.Outcome, verdict.Reason)
	require.True(t, must(c.named(t, "P.A:long").Try(t.Context(), []byte("simp (maxSteps := 1)"), time.Minute))(t).TimedOut)
}

func TestOwnProofsSpareTheKernelOnlyWhereTheJudgeSeesAll(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/A.lean": `macro "compute" : tactic => ` + "`" + `(tactic| decide +kernel)
theorem plain : 2 = 2 := sorry
theorem either : 1 = 2 ∨ 2 = 2 := sorry
@[simp] theorem tagged : 2 = 2 := sorry
theorem part : 2 = 2 ∧ True := ⟨sorry, trivial⟩
set_option maxRecDepth 99 in
theorem limited : 2 = 2 := sorry
`,
		"P/B.lean": "module\ntheorem hidden : 2 = 2 := sorry\n",
	})
	c.scan(t)
	for _, test := range []struct {
		goal, source string
		spared       bool
	}{
		{"P.A:plain", "decide", true},
		{"P.A:either", "first | (left; compute) | (right; compute)", false},
		{"P.A:tagged", "decide", false},
		{"P.A:part", "decide", false},
		{"P.A:limited", "decide", false},
		{"P.B:hidden", "decide", false},
	} {
		hole := c.named(t, test.goal)
		placed := must(hole.inQuarantine(t.Context(), []byte(test.source), hole.polishOwn))(t)
		require.Equal(t, accepted, placed.verdict, test.goal)
		require.Equal(t, test.spared, placed.Spared, test.goal)
	}
}

func TestAJudgeThatStandsInForTheKernelKeepsToItsLimits(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": `def flips : Nat → Bool
  | 0 => true
  | n + 1 => !flips n
set_option maxRecDepth 100000 in
theorem deep : flips 10000 = true := sorry
`})
	c.scan(t)
	deep := c.named(t, "P.A:deep")
	placed := must(deep.placeForeign(t.Context(), []byte("decide +kernel")))(t)
	require.Equal(t, accepted, placed.verdict)
	ruling := must(deep.askJudge(t.Context(), worker.Case{Proof: placed.Certificate, Spared: true}))(t)
	require.Equal(t, verify.Verdict{Outcome: verify.Undecided, Reason: "the kernel reached its limit on recursion"}, ruling.Verdict)
}

func TestTheSearchCopesWithKeywordsAndRecursivePredicates(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{"P/A.lean": `theorem named («from» «at» : Int) : «from» * «from» + «at» * «at» ≥ 2 * «from» * «at» := sorry
def Good : Nat → Prop
  | 0 => True
  | n + 1 => Good n ∧ Good n
theorem beside (a b : Int) (_h : Good 30) : a * a + b * b ≥ 2 * a * b := sorry
`})
	c.scan(t)
	c.prove(t, c.goal(t, "P.A:named"))
	c.prove(t, c.goal(t, "P.A:beside"))
}
