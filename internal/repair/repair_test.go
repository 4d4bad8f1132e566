package repair_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/internal/repair"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// kinds has a proof for each kind of breakage. ⟪old⇒new⟫ marks the edit that is expected.
const kinds = `inductive Light | red | green
theorem sum_flip (a b : Nat) : b + a = a + b := Nat.add_comm b a
theorem twice {n : Nat} : n + n = 2 * n := by omega
opaque Good : Nat → Prop
structure Small where
  value : Nat
  small : value < 9

theorem noGoals (n : Nat) : n + 0 = n := by
  simp -- closes it now⟪
  rfl⇒⟫

theorem noProgress (p q : Prop) (hp : p) (hq : q) : p ∧ q := by
  ⟪simp only [Nat.add_zero]
  ⇒⟫exact ⟨hp, hq⟩

theorem renamed (a b : Nat) : b + a = a + b := ⟪sum_flipped⇒sum_flip⟫ a b

theorem implicit (n : Nat) : n + n = 2 * n := by
  exact twice⟪ n⇒⟫

theorem flipped (a b : Nat) (h : b = a) (good : Good b) : Good a := by
  rw [⟪⇒← ⟫h]
  exact good

theorem inList (a b : Nat) (h : a = b) : a + 0 = b := by
  simp only [⟪zzz, ⇒⟫h, Nat.add_zero]

theorem caseName (l : Light) : l = .red ∨ l = .green := by
  cases l with
  | red => exact .inl rfl
  | ⟪amber⇒green⟫ => exact .inr rfl

theorem byCases : ∀ n : Nat, 0 + n = n
  | 0 => rfl
  | n + 1 => ⟪Nat.zero_add_gone⇒Nat.zero_add⟫ _

def three : Small := { value := 3, small := by ⟪simp_arith⇒simp +arith +decide⟫ }

def halve (n : Nat) : Nat := if h : n = 0 then 0 else halve (n / 2) + 1
decreasing_by
  omega⟪
  done_already⇒⟫

def Count := Nat
opaque Has {α : Type} (l : List α) : Prop
theorem asOfOld (m : List Count) (g : ∀ l : List Nat, Has l) : Has m ∧ Has m := ⟪⇒set_option backward.isDefEq.respectTransparency false in ⟫by
  constructor
  · with_reducible exact g _
  · with_reducible exact g _

@[deprecated Good (since := "then")] def Well := Good
theorem outdated (h : Good 1) : Well 1 := by
  simp only [⟪⇒Well, ⟫h]

theorem unindented (p : Prop) : p → p := by
⟪⇒  ⟫intro h
⟪⇒  ⟫exact h

⟪theorem Nat.add_comm (a b : Nat) : a + b = b + a := by omega

⇒⟫example : True := trivial
`

// version returns a text with the old side of each mark, or with the new one.
func version(marked string, mended bool) string {
	var text strings.Builder
	for part := range strings.SplitSeq(marked, "⟫") {
		before, mark, _ := strings.Cut(part, "⟪")
		side, other, _ := strings.Cut(mark, "⇒")
		if mended {
			side = other
		}
		text.WriteString(before + side)
	}
	return text.String()
}

func open(t *testing.T, source string) *lake.Project {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lakefile.toml"), []byte("name = \"p\"\n[[lean_lib]]\nname = \"P\"\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "P.lean"), []byte(source), 0o600))
	p, err := lake.Open(t.Context(), lake.Options{Dir: dir, Data: t.TempDir(), Trusted: true, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

func TestEachKindOfBreakageGetsItsSmallestEdit(t *testing.T) {
	t.Parallel()
	report, err := repair.Project(t.Context(), open(t, version(kinds, false)), repair.Request{Budget: 10 * time.Second})
	require.NoError(t, err)
	require.Len(t, report.Patch.Edits, 1)
	require.Equal(t, version(kinds, true), string(report.Patch.Edits[0].After))
	require.Empty(t, report.Left)
	require.True(t, report.Builds)
}

func TestTrailingSpacesAreNoChangedLines(t *testing.T) {
	t.Parallel()
	report, err := repair.Project(t.Context(), open(t, "theorem t (n : Nat) : n + 0 = n := by  \n  simp  \n  rfl  \n"), repair.Request{Budget: 10 * time.Second})
	require.NoError(t, err)
	require.Equal(t, "theorem t (n : Nat) : n + 0 = n := by  \n  simp  \n", string(report.Patch.Edits[0].After))
	require.Equal(t, 1, report.Repaired[0].Lines)
}

func TestOnlyTheCaseThatATacticNoLongerClosesIsProved(t *testing.T) {
	t.Parallel()
	const text = "opaque Good : Bool → Prop\ntheorem each (b : Bool) (no : Good false) (yes : Good true) : Good b := by\n  cases b with exact no\n"
	report, err := repair.Project(t.Context(), open(t, text), repair.Request{Budget: 10 * time.Second})
	require.NoError(t, err)
	require.True(t, report.Builds)
	require.Contains(t, string(report.Patch.Edits[0].After), "cases b with try exact no\n  | true => ")
}

func TestARepairRestsOnNoSorryThatTheAuthorDidNotUse(t *testing.T) {
	t.Parallel()
	const text = `opaque Good : Nat → Prop
@[simp] theorem unproved (n : Nat) : Good n := sorry

theorem widened : Good (1 + 0) := by
  simp only [Nat.add_zero]

example : Good (1 + 0) := by
  simp only [Nat.add_zero]

theorem usedAlready : Good 1 := by
  simp⟪
  rfl⇒⟫

opaque Fine : Prop
@[simp] theorem staysBroken : Fine := gone

theorem afterItsError (p : Prop) (h : p) : p ∧ Fine := by
  ⟪simp only [Nat.add_zero]
  ⇒⟫refine ⟨h, ?_⟩
  simp
`
	report, err := repair.Project(t.Context(), open(t, version(text, false)), repair.Request{Budget: 200 * time.Millisecond})
	require.NoError(t, err)
	require.Len(t, report.Patch.Edits, 1)
	require.Equal(t, version(text, true), string(report.Patch.Edits[0].After))
	var lines []int
	for _, left := range report.Left {
		lines = append(lines, left.Line)
	}
	require.Equal(t, []int{4, 7, 14}, lines, "places are in the mended file")
}

func TestATermProofFromAnOpenLemmaMendsNoOther(t *testing.T) {
	t.Parallel()
	const text = `opaque Good : Prop
theorem unproved : Good := sorry
theorem keep_it {p : Prop} (h : p) : p := h
theorem fromOpen : Good := ⟪keep_it_old⇒keep_it⟫ unproved
theorem onceComplete : Good := by
  exact gone
`
	report, err := repair.Project(t.Context(), open(t, version(text, false)), repair.Request{Budget: 2 * time.Second})
	require.NoError(t, err)
	require.Equal(t, version(text, true), string(report.Patch.Edits[0].After))
}

func TestAShortPassKeepsTheAuthorsSteps(t *testing.T) {
	t.Parallel()
	p := open(t, "theorem both (n : Nat) : n + 0 = n ∧ 0 + n = n := by\n  constructor\n  · exact gone\n  · sorry\n")
	var file node.File
	require.NoError(t, p.Scan(t.Context(), func(f node.File) { file = f }))
	hole, err := p.Hole(t.Context(), project.Goal{Subject: file.Goals[0].Subject})
	require.NoError(t, err)
	result, err := repair.Search(t.Context(), prover.Prover{Hole: hole}, 75*time.Millisecond)
	require.NoError(t, err)
	require.Contains(t, string(result.Source), "constructor\n")
}

func TestAPeerCannotRetypeALetRecNorChangeOneInAnExample(t *testing.T) {
	t.Parallel()
	const lead = "by\n  let rec h : "
	p := open(t, "theorem named : 1 = 1 := "+lead+"1 = 1 := gone\n  rfl\nexample : 2 = 2 := "+lead+"1 = 1 := gone\n  rfl\n")
	var file node.File
	require.NoError(t, p.Scan(t.Context(), func(f node.File) { file = f }))
	require.Len(t, file.Goals, 2)
	for goal, declared := range []string{"Lean.Syntax := .missing", "1 = 1 := rfl"} {
		hole, err := p.Hole(t.Context(), project.Goal{Subject: file.Goals[goal].Subject})
		require.NoError(t, err)
		check, err := hole.Place(t.Context(), []byte(":= "+lead+declared+"\n  rfl"), nil)
		require.NoError(t, err)
		require.Equal(t, verify.Reject, check.Outcome)
		require.Contains(t, check.Reason, "letRecDecl")
	}
}

func TestANodesRepairIsJudgedAndKeepsTheAuthorsText(t *testing.T) {
	t.Parallel()
	const goals = `theorem asTerm (n : Nat) : 0 + n = n := ⟪Nat.zero_add_gone⇒Nat.zero_add⟫ n

theorem byCases : ∀ n : Nat, 0 + n = n
  | 0 => rfl
  | n + 1 => ⟪Nat.zero_add_gone⇒Nat.zero_add⟫ _

def halve (n : Nat) : Nat := if h : n = 0 then 0 else halve (n / 2) + 1
decreasing_by
  omega⟪
  rfl⇒⟫

theorem own (p : Prop) (h : p) : p ∧ p := by
  run_tac pure () -- which no peer could add
  exact ⟨h, h⟩⟪
  rfl⇒⟫
`
	p := open(t, "import Lean\n"+version(goals, false))
	var file node.File
	require.NoError(t, p.Scan(t.Context(), func(f node.File) { file = f }))
	require.Len(t, file.Goals, 4)
	var proofs []project.Proof
	var hole project.Hole
	for _, goal := range file.Goals {
		require.True(t, goal.Broken)
		var err error
		hole, err = p.Hole(t.Context(), project.Goal{Subject: goal.Subject})
		require.NoError(t, err)
		result, err := repair.Search(t.Context(), prover.Prover{Hole: hole}, 10*time.Second)
		require.NoError(t, err)
		require.Equal(t, node.ResultProof, result.Kind, "%s: %s", goal.Task, result.Lesson)
		proofs = append(proofs, project.Proof{Goal: goal.Subject, Source: result.Source})
	}
	for _, source := range []string{
		":= by\n  run_tac IO.println 1\n  exact ⟨h, h⟩",
		":= by\n  run_tac pure ()\n  exact ⟨h, sorry⟩",
		":= ⟨h, h⟩\ntheorem more : True := trivial",
	} {
		check, err := hole.Place(t.Context(), []byte(source), nil)
		require.NoError(t, err)
		require.Equal(t, verify.Reject, check.Outcome, source)
	}
	patch, err := p.Fill(t.Context(), proofs)
	require.NoError(t, err)
	require.Empty(t, patch.Failing)
	require.Equal(t, "import Lean\n"+version(goals, true), string(patch.Edits[0].After))
}
