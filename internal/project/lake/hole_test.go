package lake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// The files share their header, and so their workers.
var holeFiles = map[string]string{
	"P/False.lean": `theorem small (n : Nat) (h : 0 < n) : n < 3 := sorry
theorem three : ∀ n : Nat, 0 < n → n < 3 := sorry
theorem holds (n : Nat) : n < n + 1 := sorry
theorem lists {α : Type u} (xs : List α) : xs.length = 0 := sorry
theorem pair (a : Int) (xs : List Bool) (f : Nat → Nat) : a + xs.length = f 0 := sorry
inductive Tree | leaf | node (left : Tree) (weight : Rat)
theorem bare (t : Tree) : t = .leaf := sorry
theorem holdsToo (n : Nat) : n < n + 1 := sorry
theorem absurdly (n : Nat) (h : n < 0) : n = 7 := by
  have : 2 + 2 = 5 := sorry
  omega
def unknown : Nat := sorry
def other : Fin 2 := ⟨0, sorry⟩
theorem tainted : unknown = other := sorry
theorem unsettled : True := by
  have all : ∀ (α : Sort _) (a b : α), a = b := by sorry
  exact (fun _ => trivial) (all True)
`,
	"P/Split.lean": `inductive Tree where
  | leaf
  | node (left right : Tree)
def Tree.size : Tree → Nat
  | leaf => 1
  | node l r => l.size + r.size
def Tree.flip : Tree → Tree
  | leaf => leaf
  | node l r => node r.flip l.flip
theorem whole (t : Tree) : 0 < t.flip.size ∧ t.flip.size = t.size := by
  sorry
theorem poly {α : Type u} (xs ys : List α) : (xs ++ ys).length = ys.length + xs.length := sorry
theorem inner (n : Nat) : n ≤ n + 1 ∧ n ≤ n + 2 := ⟨by omega, sorry⟩
`,
	"P/Lemmas.lean": `inductive Parity where
  | even | odd
@[irreducible] def parity (n : Nat) : Parity := if n % 2 = 0 then .even else .odd
def Plain (n : Nat) : Prop := parity n = .even
theorem early : Plain 2 := sorry
theorem base (n : Nat) : parity (2 * n) = .even := sorry
theorem byHand : parity (2 * 3) = .even := base 3
theorem near : Plain (2 * 3) := sorry
theorem wrong : 2 + 2 = 5 := sorry
`,
	"P/Far.lean": "import P.Lemmas\ntheorem far : parity (2 * 3) = .even := sorry\n",
}

func TestRefutingSplittingAndLemmas(t *testing.T) {
	t.Parallel()
	c := newProject(t, holeFiles)
	c.scan(t)
	t.Run("refutations", c.testRefutations)
	t.Run("false refutations", c.testFalseRefutations)
	t.Run("sketches that are refused", c.testRefusedSketches)
	t.Run("offers", c.testOffers)
	t.Run("splits", c.testSplits)
	t.Run("lemmas", c.testLemmas)
}

// opened is a hole, with the prover's methods too.
type opened struct {
	*Hole
	prover.Prover
}

func (c *checkout) open(t *testing.T, goal project.Goal) opened {
	t.Helper()
	o, err := c.Hole(t.Context(), goal)
	require.NoError(t, err)
	return opened{o.(*Hole), prover.Prover{Hole: o, MaySplit: true}}
}

func (c *checkout) named(t *testing.T, name string) opened {
	t.Helper()
	return c.open(t, project.Goal{Subject: c.goal(t, name).Subject})
}

// must takes a call's two results, and requires that it did not fail.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// refutation returns whatever certificate Lean makes of source as a proof of the negation.
func refutation(t *testing.T, o opened, source string) []byte {
	t.Helper()
	negation := o.negation()
	result := must(negation.inQuarantine(t.Context(), []byte(source), negation.refute))(t)
	require.NotEmpty(t, result.Certificate, result.verdict.Reason)
	return result.Certificate
}

func (c *checkout) testRefutations(t *testing.T) {
	small := c.named(t, "P.False:small")
	found := must(small.Search(t.Context(), budget))(t)
	require.Equal(t, node.ResultRefutation, found.Kind, found.Lesson)
	require.Equal(t, "n = 3", found.Counterexample)
	require.Equal(t, project.Check{Verdict: accepted, Counterexample: "n = 3"}, must(small.JudgeRefutation(t.Context(), found.Certificate, found.Source))(t))
	for source, reason := range map[string]string{"intro h\nexact absurd (h 1 (by decide)) (by decide)": "decide", "native_decide": "native"} {
		requireRejected(t, must(small.JudgeRefutation(t.Context(), found.Certificate, []byte(source)))(t).Verdict, reason)
	}

	// Without a sandbox, only what our own tactics find again is accepted.
	c.reprove = prover.Reprove
	require.Equal(t, "n = 3", must(small.refuteAlone(t.Context(), worker.ErrNoSandbox))(t).Counterexample)
	easy := c.named(t, "P.False:holds")
	own := must(easy.Search(t.Context(), budget))(t).Source
	easy.remember(func(last *placed) { *last = placed{} })
	require.Equal(t, accepted, must(easy.recognize(t.Context(), own, worker.ErrNoSandbox))(t).verdict)
	require.Equal(t, verify.Undecided, must(easy.recognize(t.Context(), []byte("skip\nomega"), worker.ErrNoSandbox))(t).verdict.Outcome)

	// A type in a peer's certificate never reaches the kernel.
	holds := c.named(t, "P.False:holdsToo")
	const aside = "have := Tree.leaf\nexact Nat.lt_succ_self n"
	placed := must(holds.placeForeign(t.Context(), []byte(aside)))(t)
	require.Equal(t, accepted, placed.verdict)
	foreign := must(holds.Judge(t.Context(), placed.Certificate, nil))(t)
	require.Equal(t, verify.Undecided, foreign.Outcome)
	require.True(t, foreign.NeedsSource)

	for _, test := range []struct{ goal, source, shown string }{
		{"lists", "intro h\nexact absurd (@h Nat [4]) (by decide)", "α = Nat, xs = [4] (left side 1, right side 0)"},
		{"pair", "intro h\nhave := h (-2) [true] (fun _ => 9)\nsimp at this", "a = -2, xs = [true], f = fun _ => 9 (left side -1, right side 9)"},
		{"bare", "intro h\nexact Tree.noConfusion (h (.node .leaf (mkRat (-1) 2)))", "t = Tree.node Tree.leaf (-1 / 2) (left side Tree.node Tree.leaf (-1 / 2), right side Tree.leaf)"},
		// What is shown is what the kernel computes, whatever the numeral says.
		{"small", "intro h\nexact absurd (h (@OfNat.ofNat Nat 1 ⟨8⟩) (by decide)) (by decide)", "n = 8"},
		// A decoy is no counterexample.
		{"small", "intro h\nhave _ := h 1\nexact absurd (h 5 (by decide)) (by decide)", ""},
	} {
		o := c.named(t, "P.False:"+test.goal)
		check := must(o.JudgeRefutation(t.Context(), refutation(t, o, test.source), []byte(test.source)))(t)
		require.Equal(t, project.Check{Verdict: accepted, Counterexample: test.shown}, check, test.source)
	}
	require.Equal(t, node.ResultProof, must(c.named(t, "P.False:absurdly").Search(t.Context(), budget))(t).Kind, "its context is contradictory")
}

func (c *checkout) testFalseRefutations(t *testing.T) {
	judge := func(goal string, certificate []byte) verify.Verdict {
		return must(c.named(t, goal).ConfirmRefutation(t.Context(), certificate))(t).Verdict
	}
	holds := c.named(t, "P.False:holds")
	ofSmall := refutation(t, c.named(t, "P.False:small"), "intro h\nexact absurd (h 3 (by decide)) (by decide)")
	require.Equal(t, accepted, judge("P.False:three", ofSmall), "it is the same statement")
	requireRejected(t, judge("P.False:holds", ofSmall), "another statement")
	requireRejected(t, judge("P.False:absurdly", ofSmall), "another statement")
	requireRejected(t, judge("P.False:holds", must(holds.Search(t.Context(), budget))(t).Certificate), "another statement")
	requireRejected(t, judge("P.False:holds", refutation(t, holds, "sorry")), "rests on sorry")
	requireRejected(t, judge("P.False:holds", refutation(t, holds, "exact absurd (small 3 (by decide)) (by decide)")), "rests on sorry, in small")
	requireRejected(t, judge("P.False:holds", holds.info.Certificate), "holds no proof")
	requireRejected(t, judge("P.False:holds", nil), "malformed")
	requireRejected(t, must(c.named(t, "P.False:small").Judge(t.Context(), ofSmall, nil))(t).Verdict, "another statement")

	require.ElementsMatch(t, []crdt.Task{"P.False:unknown", c.goal(t, "P.False:other").Task}, c.seen["P/False.lean"].Needs["P.False:tainted"])
	require.Equal(t, verify.Undecided, judge("P.False:tainted", ofSmall).Outcome)
	require.Equal(t, node.NoResult, must(c.named(t, "P.False:tainted").Search(t.Context(), budget))(t).Kind)
	atType := refutation(t, c.named(t, "P.False:unsettled"), "intro h\nexact absurd (h Nat 0 1) (by decide)")
	require.Equal(t, verify.Undecided, judge("P.False:unsettled", atType).Outcome, "it is used of a proposition, where it holds")
}

const (
	twoLemmas = "have positive : ∀ s : Tree, 0 < s.size := sorry\nhave same : t.flip.size = t.size := by\n  sorry\nexact ⟨positive _, same⟩"
	byCases   = "intro s\ninduction s with\n| leaf => sorry\n| node l r hl hr => sorry"
)

func (c *checkout) testRefusedSketches(t *testing.T) {
	whole := c.named(t, "P.Split:whole")
	for sketch, reason := range map[string]string{
		"sorry":                                      "states the goal again",
		"have _ := t.size\nsorry":                    "states the goal again",
		"revert t\nintro s\nadmit":                   "states the goal again",
		"have h : 0 < t.size := sorry":               "unsolved goals",
		"have h : True := sorry\nexact h":            "mismatch",
		"constructor\nsorry":                         "unsolved goals",
		"refine ⟨sorry, sorryAx _ false⟩":            "rests on sorry",
		"refine ⟨sorry, (whole t).2⟩":                "termination",
		"refine ⟨sorry, by native_decide⟩":           "is not allowed",
		"run_tac pure ()\nexact ⟨sorry, sorry⟩":      "is not allowed",
		"constructor\nsorry\nstop omega":             "",
		"let n : Nat := sorry\nexact ⟨sorry, sorry⟩": "stands for data",
		"have all : ∀ t : Tree, 0 < t.flip.size ∧ t.flip.size = t.size := sorry\nexact all t": "states the goal again",
		strings.Repeat("have _ : 1 = 1 := sorry\n", 7) + "exact ⟨sorry, sorry⟩":               "the limit is 8",
		strings.Repeat("sorry\n", 1000): "more than 64 holes",
	} {
		check := must(whole.Split(t.Context(), []byte(sketch), nil))(t)
		require.Equal(t, verify.Reject, check.Outcome, "%.80s: %s", sketch, check.Reason)
		require.Contains(t, check.Reason, reason, "%.80s", sketch)
		require.Empty(t, check.Parts)
	}
	requireRejected(t, must(c.named(t, "P.Split:inner").Split(t.Context(), []byte("omega"), nil))(t).Verdict, "no hole")

	// The judge, not the worker that read the sketch, says whether the parts imply the goal.
	honest := must(whole.derive(t.Context(), []byte(twoLemmas)))(t)
	forged := *honest
	forged.digest, forged.Parts = crdt.Sum([]byte("forged")), slices.Clone(honest.Parts)
	forged.Parts[1] = forged.Parts[0]
	whole.file.keepDerived(whole.info, &forged)
	requireRejected(t, must(whole.Split(t.Context(), []byte("forged"), nil))(t).Verdict, "ill-typed")
	requireRejected(t, must(whole.Judge(t.Context(), honest.Certificate, nil))(t).Verdict, "rests on sorry")
}

func (c *checkout) testOffers(t *testing.T) {
	whole := c.named(t, "P.Split:whole")
	brief := must(whole.Brief(t.Context()))(t)
	require.Equal(t, "t : Tree\n⊢ 0 < t.flip.size ∧ t.flip.size = t.size", brief.State)
	require.True(t, brief.MaySplit)

	flawed := "have positive : ∀ s : Tree, 0 < s.size := nonsense\nconstructor\n· exact positive _\n  rfl\n· induction t with\n  | leaf => skip\n  | node l r hl hr =>\n    exact hl\n    done"
	found := must(whole.Offer(t.Context(), []byte(flawed), 0))(t)
	require.Equal(t, node.ResultSketch, found.Kind, found.Errors)
	require.Equal(t, "have positive : ∀ s : Tree, 0 < s.size := sorry\nconstructor\n· exact positive _\n· induction t with\n  | leaf => skip\n            sorry\n  | node l r hl hr =>\n    sorry", string(found.Source))
	for _, said := range []string{"line 1 of the proof: Unknown identifier `nonsense`", "line 4", "line 6 of the proof: unsolved goals", "line 8", "hole 3 is still open"} {
		require.Contains(t, found.Errors, said)
	}
	found = must(whole.Offer(t.Context(), []byte(flawed), budget))(t)
	require.Equal(t, node.ResultProof, found.Kind, found.Errors)
	require.True(t, found.Repaired)
	require.Equal(t, accepted, must(whole.Judge(t.Context(), found.Certificate, nil))(t).Verdict)

	found = must(whole.Offer(t.Context(), []byte("have big : ∀ n : Nat, 1 < n := sorry\nexact ⟨sorry, sorry⟩"), time.Second))(t)
	require.Equal(t, node.NoResult, found.Kind)
	require.Contains(t, found.Errors, "hole 1 is false")
	found = must(whole.Offer(t.Context(), []byte("apply And.symm\nrfl"), 0))(t)
	require.Equal(t, node.NoResult, found.Kind, "a wrong turn is no split")
	for source, said := range map[string]string{"exact (": "not a tactic block", "run_tac pure ()": "is not allowed", "omega": "omega could not prove", "": "empty"} {
		found = must(whole.Offer(t.Context(), []byte(source), budget))(t)
		require.Equal(t, node.NoResult, found.Kind)
		require.Contains(t, found.Errors, said)
	}
}

// below returns the parts of a sketch as the node would name them.
func (c *checkout) below(t *testing.T, parent project.Goal, sketch string) (parts []project.Goal) {
	t.Helper()
	check := must(c.open(t, parent).Split(t.Context(), []byte(sketch), nil))(t)
	require.Equal(t, accepted, check.Verdict)
	ancestry := append(slices.Clone(parent.Ancestry), project.Split{Parent: parent.Subject, Sketch: []byte(sketch)})
	for _, part := range check.Parts {
		parts = append(parts, project.Goal{Subject: part.Subject, Ancestry: ancestry})
	}
	return parts
}

// assemble places a source for each part, and puts them together.
func (c *checkout) assemble(t *testing.T, parent project.Goal, sketch string, sources ...string) string {
	t.Helper()
	var proofs []project.Proof
	for i, part := range c.below(t, parent, sketch) {
		require.Equal(t, accepted, must(c.open(t, part).Place(t.Context(), []byte(sources[i]), nil))(t).Verdict)
		proofs = append(proofs, project.Proof{Goal: part.Subject, Source: []byte(sources[i])})
	}
	require.Contains(t, must(c.open(t, parent).Assemble(t.Context(), []byte(sketch), proofs[1:], nil))(t).Lesson, "-s1 has no proof")
	result := must(c.open(t, parent).Assemble(t.Context(), []byte(sketch), proofs, nil))(t)
	require.Equal(t, node.ResultProof, result.Kind, result.Lesson)
	return string(result.Source)
}

func (c *checkout) testSplits(t *testing.T) {
	root := project.Goal{Subject: c.goal(t, "P.Split:whole").Subject}
	parts := c.below(t, root, twoLemmas)
	require.Equal(t, crdt.Task("P.Split:whole-s2"), parts[1].Task)
	require.NotEqual(t, parts[0].Binding, c.below(t, root, strings.ReplaceAll(twoLemmas, "positive", "other"))[0].Binding)
	cases := c.below(t, parts[0], byCases)
	deepest := c.below(t, cases[1], "simp only [Tree.size]\nsorry")
	requireRejected(t, must(c.open(t, deepest[0]).Split(t.Context(), []byte("apply Nat.add_pos_left\nsorry"), nil))(t).Verdict, "3 splits deep")
	requireRejected(t, must(c.open(t, parts[0]).Split(t.Context(), []byte(
		"have again : 0 < t.flip.size ∧ t.flip.size = t.size := sorry\nsorry"), nil))(t).Verdict, "one that it is a part of")

	// Another node, or this one after a restart, knows a part by its ancestry alone.
	found := must(c.open(t, cases[1]).Search(t.Context(), budget))(t)
	require.Equal(t, node.ResultProof, found.Kind, found.Lesson)
	other := open(t, c.options)
	other.scan(t)
	require.Equal(t, accepted, must(other.open(t, cases[1]).Judge(t.Context(), found.Certificate, nil))(t).Verdict)
	require.Equal(t, verify.Reject, must(other.open(t, cases[0]).Judge(t.Context(), found.Certificate, nil))(t).Outcome)
	_, err := other.Hole(t.Context(), project.Goal{Subject: cases[0].Subject, Ancestry: parts[0].Ancestry})
	require.ErrorIs(t, err, ErrNoGoal)

	limited := []project.Proof{{Goal: cases[0].Subject, Source: []byte("decide")}, {Goal: cases[1].Subject, Source: []byte("simp (maxSteps := 1) [Tree.size]")}}
	_, err = c.open(t, parts[0]).Assemble(t.Context(), []byte(byCases), limited, nil)
	require.ErrorContains(t, err, "maximum number of steps", "a limit says nothing against the split")

	positive := c.assemble(t, parts[0], byCases, "decide", "simp only [Tree.size]\nomega")
	whole := c.assemble(t, root, twoLemmas, positive, "induction t <;> simp [Tree.flip, Tree.size, *, Nat.add_comm]")
	require.Equal(t, `have positive : ∀ s : Tree, 0 < s.size := by
  intro s
  induction s with
  | leaf => decide
  | node l r hl hr =>
    simp only [Tree.size]
    omega
have same : t.flip.size = t.size := by
  induction t <;> simp [Tree.flip, Tree.size, *, Nat.add_comm]
exact ⟨positive _, same⟩`, whole)

	poly, inner := project.Goal{Subject: c.goal(t, "P.Split:poly").Subject}, project.Goal{Subject: c.goal(t, "P.Split:inner").Subject}
	patch := c.fill(t, project.Proof{Goal: root.Subject, Source: []byte(whole)},
		project.Proof{Goal: poly.Subject, Source: []byte(c.assemble(t, poly, "let n := xs.length\ncases ys <;> cases xs <;> sorry", "simp <;> omega"))},
		project.Proof{Goal: inner.Subject, Source: []byte(c.assemble(t, inner, "exact Nat.le_trans (m := n + 1) sorry sorry", "omega", "skip\nomega"))})
	require.Empty(t, patch.LeftOut)
	c.requireBuilds(t, "P.Split")
}

func (c *checkout) testLemmas(t *testing.T) {
	base, early := c.goal(t, "P.Lemmas:base"), c.goal(t, "P.Lemmas:early")
	uses := []crdt.Subject{base.Subject}
	proved := func(goal crdt.Subject) bool { return goal == base.Subject }
	certificates := map[string][]byte{}
	for _, name := range []string{"P.Lemmas:near", "P.Far:far"} {
		o := c.open(t, project.Goal{Subject: c.goal(t, name).Subject, Proved: proved})
		for _, source := range []string{"exact base 3", "exact byHand"} {
			found := must(o.Offer(t.Context(), []byte(source), 0))(t)
			require.Equal(t, node.ResultProof, found.Kind, found.Errors)
			require.Equal(t, uses, found.Uses)
			require.Equal(t, accepted, must(o.Judge(t.Context(), found.Certificate, uses))(t).Verdict)
			require.Equal(t, accepted, must(o.Place(t.Context(), found.Source, uses))(t).Verdict)
			for _, others := range [][]crdt.Subject{nil, {early.Subject}, {{Task: base.Task}}} {
				requireRejected(t, must(o.Judge(t.Context(), found.Certificate, others))(t).Verdict, "rests on sorry")
				requireRejected(t, must(o.Place(t.Context(), found.Source, others))(t).Verdict, "rests on sorry")
			}
			certificates[name] = found.Certificate
		}
	}
	require.Equal(t, []crdt.Task{base.Task}, must(c.named(t, "P.Far:far").Offer(t.Context(), []byte("exact byHand"), 0))(t).Wants)
	// Nothing uses itself, or what stands below it.
	near := c.goal(t, "P.Lemmas:near")
	for _, o := range []opened{c.named(t, "P.Lemmas:base"), c.named(t, "P.Lemmas:early")} {
		require.Empty(t, must(o.lemmas.givens(t.Context(), []crdt.Subject{base.Subject, near.Subject}))(t))
	}

	far := c.goal(t, "P.Far:far")
	found := must(c.open(t, project.Goal{Subject: far.Subject, Proved: proved}).Search(t.Context(), budget))(t)
	require.Equal(t, node.ResultProof, found.Kind, found.Lesson)
	patch := c.fill(t, by(far, "exact byHand"), by(near, "exact base 3"), by(base, "rfl"))
	require.Empty(t, patch.Filled)
	require.Contains(t, patch.LeftOut, project.Omission{Task: far.Task, Reason: "it uses P.Lemmas:base, which is still open here"})

	// In the middle of a scan, a lemma whose file has yet to be read decides nothing.
	reading := c.files["P/Lemmas.lean"]
	delete(c.files, "P/Lemmas.lean")
	_, err := c.named(t, "P.Far:far").Judge(t.Context(), certificates["P.Far:far"], uses)
	require.ErrorContains(t, err, "has not been read")
	_, err = c.named(t, "P.Far:far").Place(t.Context(), []byte("exact base 3"), uses)
	require.ErrorContains(t, err, "has not been read")
	c.files["P/Lemmas.lean"] = reading

	// A certificate stays good once its lemma is filled.
	require.Len(t, must(c.Fill(t.Context(), []project.Proof{by(far, "exact byHand"), by(base, "simp [parity]")}))(t).Filled, 2)
	c.fill(t, by(base, "simp [parity]"))
	c.scan(t)
	for name, certificate := range certificates {
		require.Equal(t, accepted, must(c.named(t, name).Judge(t.Context(), certificate, uses))(t).Verdict, name)
	}
}

func TestOnlyRelevantDeclarationsChangeAGoalsLemmas(t *testing.T) {
	t.Parallel()
	steps := []struct {
		text     string
		relevant bool
	}{
		{"-- A comment.", false},
		{"theorem numerals : 1 + 1 = 2 := rfl", false},
		{"theorem truth : True := trivial", false},
		{"def other (n : Nat) := n + 3", false},
		{"theorem onOther (n : Nat) : n ≤ other n := by simp [other]", false},
		{"theorem onLists (xs : List Nat) : xs.reverse.length ≤ xs.length := by simp", false},
		{"theorem product (a b : Nat) : a * b ≤ b * a := by simp [Nat.mul_comm]", false},
		{"def depth : Shape → Nat := fun _ => 0", false},
		{"theorem onStatement (s : Shape) : 0 ≤ area s := by simp", true},
		{"private theorem onWhatItUnfoldsTo (s : Shape) : 0 ≤ side s := by simp", true},
		{"theorem sum (a b : Nat) : a + b = b + a := by omega", true},
		{"def witness : Shape := .dot", true},
		{"theorem opened (s : Shape) : area s ≠ 7 := sorry", true},
		{"theorem outlined (s : Shape) : area s ≠ 8 ∧ True := ⟨sorry, trivial⟩", true},
	}
	const (
		base = "inductive Shape | dot\nopaque side : Shape → Nat\ndef area (s : Shape) := side s\ntheorem far (s : Shape) : side s < 9 := sorry\n"
		goal = "\nexample (s : Shape) (h%d : True) : area s + 1 < %[1]d := sorry\n" // an example is no lemma for the next
	)
	text := "import P.Base" + fmt.Sprintf(goal, 100)
	for i, step := range steps {
		text += step.text + fmt.Sprintf(goal, 101+i)
	}
	c := newProject(t, map[string]string{"P/Base.lean": base, "P/Use.lean": text})
	c.scan(t)
	require.Empty(t, c.seen["P/Use.lean"].Problem)
	goals := c.goals("P.Use:example")
	for i, step := range steps {
		require.Equal(t, step.relevant, goals[i].Lemmas != goals[i+1].Lemmas, step.text)
	}

	last := c.open(t, project.Goal{Subject: goals[len(steps)].Subject})
	require.ElementsMatch(t, []crdt.Subject{c.goal(t, "P.Base:far").Subject, c.goal(t, "P.Use:opened").Subject, {Task: c.goal(t, "P.Use:outlined").Task}},
		last.Related(t.Context()))

	// Nor does it matter whether the file is skimmed, which a build of it allows.
	must(c.lake.run(t.Context(), c.root.Lake, "build", "P.Use"))(t)
	built := open(t, Options{Dir: c.dir, Data: t.TempDir(), Trusted: true})
	built.scan(t)
	require.Equal(t, goals, built.goals("P.Use:example"))

	c.edit(t, "P/Base.lean", "theorem far", "theorem imported (s : Shape) : side s = side s := rfl\ntheorem far")
	c.scan(t)
	require.NotEqual(t, goals[0].Lemmas, c.goals("P.Use:example")[0].Lemmas)
}
