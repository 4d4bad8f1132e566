package lake

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/sample"
)

func TestTheSampleIsProvedAndBuildsWithoutWarnings(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, sample.Write(dir))
	c := open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true})
	var proofs []project.Proof
	for _, path := range c.scan(t) {
		for _, goal := range c.seen[path].Goals {
			proofs = append(proofs, c.prove(t, goal))
		}
	}
	require.Len(t, c.fill(t, proofs...).Filled, 31)
	c.requireBuilds(t)
}

func TestFillKeepsTheFileAsItWasSaved(t *testing.T) {
	t.Parallel()
	const statement = "theorem t (n : Nat) : n - n = zero :="
	c := newProject(t, map[string]string{
		"P/Base.lean":    "def zero := 0\n",
		"P/Windows.lean": "\ufeffimport P.Base\r\n\r\n-- é\r\n" + statement + " by\r\n      sorry -- later\r\n",
		"P/Inline.lean":  "import P.Base\n" + statement + " by sorry\n\ntheorem mine : 1 = 1 := sorry",
		"P/Term.lean":    "import P.Base\n" + statement + " sorry",
	})
	c.scan(t)
	const source = "cases n with\n| zero => rfl\n| succ n => simp [zero]"
	proofs := []project.Proof{by(c.goal(t, "P.Inline:mine"), "rfl")}
	for _, module := range []string{"Windows", "Inline", "Term"} {
		proofs = append(proofs, by(c.goal(t, "P."+module+":t"), source))
	}
	c.edit(t, "P/Inline.lean", "1 = 1", "2 = 2")

	patch := c.fill(t, proofs...)
	require.Equal(t, []project.Omission{{Task: "P.Inline:mine", Reason: "its hole has been edited or filled since"}}, patch.LeftOut)
	require.Len(t, patch.Failing, 1)
	require.Contains(t, patch.Failing[0].String(), "P/Windows.lean: it starts with a byte order mark")
	const block = " by\n  cases n with\n  | zero => rfl\n  | succ n => simp [zero]"
	require.Equal(t, "import P.Base\n"+statement+block+"\n\ntheorem mine : 2 = 2 := sorry", c.read(t, "P/Inline.lean"))
	require.Equal(t, "import P.Base\n"+statement+block, c.read(t, "P/Term.lean"))
	require.Equal(t, "\ufeffimport P.Base\r\n\r\n-- é\r\n"+statement+
		" by\r\n      cases n with\r\n      | zero => rfl\r\n      | succ n => simp [zero] -- later\r\n", c.read(t, "P/Windows.lean"))
}

func TestFillLeavesOutWhatBreaksAnImporter(t *testing.T) {
	t.Parallel()
	const holes = "theorem a : 1 = 1 := sorry\ntheorem b : 2 = 2 := sorry\ntheorem c : 3 = 3 := sorry\n"
	c := newProject(t, map[string]string{
		"P/Holes.lean":   holes,
		"P/Watcher.lean": "import P.Holes\n/-- info: 'b' depends on axioms: [sorryAx] -/\n#guard_msgs in #print axioms b\n",
		"P/Broken.lean":  "import P.Holes\nexample : False := nonsense\n",
	})
	c.scan(t)
	patch, err := c.Fill(t.Context(), []project.Proof{
		by(c.goal(t, "P.Holes:a"), "rfl"), by(c.goal(t, "P.Holes:b"), "rfl"), by(c.goal(t, "P.Holes:c"), "skip"),
	})
	require.NoError(t, err)
	require.Equal(t, []crdt.Task{"P.Holes:a"}, patch.Filled)
	require.Len(t, patch.LeftOut, 2)
	require.Contains(t, patch.LeftOut[0].Reason, "it breaks P/Watcher.lean")
	require.Contains(t, patch.LeftOut[1].Reason, "it does not work in its place")
	require.Equal(t, holes, c.read(t, "P/Holes.lean"))
	require.Len(t, patch.Failing, 1, "Watcher builds again without the proof of b")
	require.Contains(t, patch.Failing[0].String(), "P/Broken.lean: line 2: Unknown identifier `nonsense`")
}

func TestBuildReportsOnEachEdit(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{})
	edit := func(name, text string) project.Edit {
		return project.Edit{Path: "P/" + name + ".lean", After: []byte(text)}
	}
	report, err := c.Build(t.Context(), []project.Edit{
		edit("Warns", "\ndef f (x : Nat) := 1"), edit("Fails", "example : Nat := nonsense"),
		edit("Above", "import P.Fails"), edit("Lost", "import P.Nowhere"),
	})
	require.NoError(t, err)
	require.True(t, report["P/Warns.lean"].OK)
	require.Equal(t, 2, report["P/Warns.lean"].Messages[0].Line)
	require.True(t, report["P/Warns.lean"].Messages[0].Warning)
	for name, want := range map[string]string{"Fails": "nonsense", "Above": "P/Fails.lean", "Lost": "P.Nowhere"} {
		built := report["P/"+name+".lean"]
		require.False(t, built.OK, name)
		require.Contains(t, built.Messages[0].Text, want)
	}
}

func TestARunawayTacticCostsOnlyItself(t *testing.T) {
	t.Parallel()
	// No heartbeat or cancellation reaches this rfl, which the lane tries first.
	c := newProject(t, map[string]string{"P/A.lean": `import Lean
partial def spin (n : Nat) : Nat := if n = 0 then 0 else spin (n + 1)
elab (priority := high) "rfl" : tactic => do Lean.logInfo (toString (spin (← IO.monoMsNow).succ))
theorem t (a b : Nat) : a + b = b + a := sorry
`})
	c.scan(t)
	result, err := c.named(t, "P.A:t").Search(t.Context(), 4*time.Second)
	require.NoError(t, err)
	require.Equal(t, "omega", string(result.Source), result.Lesson)

	result, err = c.named(t, "P.A:t").Search(t.Context(), 0)
	require.NoError(t, err)
	require.Equal(t, "the budget ran out after 0 tactics", result.Lesson)
}
