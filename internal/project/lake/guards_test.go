package lake

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

func TestAPlacedProofRunsNothingAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"lakefile.toml": lakefile + "[[lean_lib]]\nname = \"Mathlib\"\n",
		"Mathlib/Tactic/Ring.lean": "macro \"ring\" : tactic => `(tactic| omega)\n" +
			"macro \"ring_run\" code:doSeq : tactic => `(tactic| run_tac $code)\n",
		"P/A.lean": "import Mathlib.Tactic.Ring\ntheorem t (n : Nat) : 0 + n = n := sorry\n",
	})
	c.scan(t)
	goal := c.goal(t, "P.A:t")
	require.Equal(t, accepted, c.place(t, goal, "ring"))
	requireRejected(t, c.place(t, goal, "ring_run pure ()\nomega"), "is not allowed")
	requireRejected(t, c.place(t, goal, "exact haveI := (let rec @[instance] i : Add Nat := ⟨fun _ _ => 0⟩; ()); Nat.zero_add n"), "is not allowed")
	for source, reason := range map[string]string{
		"let rec go (k : Nat) : 0 + k = k := Nat.zero_add k\nexact go n": "`let rec` declares a name",
		"simp (maxSteps := 1)": "maximum number of steps",
	} {
		verdict := c.place(t, goal, source)
		require.Equal(t, verify.Undecided, verdict.Outcome, verdict.Reason)
		require.Contains(t, verdict.Reason, reason)
	}
}

func TestOnlyTheListedTacticsOfALibraryAreInert(t *testing.T) {
	t.Parallel()
	closer := func(keyword string) string {
		return "elab \"" + keyword + "\" (term)? : tactic => do Lean.Elab.Tactic.evalTactic (← `(tactic| omega))\n"
	}
	c := newProject(t, map[string]string{
		"lakefile.toml":         lakefile + "[[lean_lib]]\nname = \"Mathlib\"\n",
		"Mathlib/Analysis.lean": "import Lean.Elab.Tactic.Basic\n" + closer("linarith") + closer("pi_lower_bound"),
		"P/A.lean":              "import Mathlib.Analysis\n" + closer("positivity") + "theorem t (n : Nat) : 0 + n = n := sorry\n",
	})
	c.scan(t)
	goal := c.goal(t, "P.A:t")
	require.Equal(t, accepted, c.place(t, goal, "linarith n"))
	requireRejected(t, c.place(t, goal, "linarith (by native_decide)"), "`native_decide`")
	requireRejected(t, c.place(t, goal, "pi_lower_bound n"), "`pi_lower_bound`")
	own := c.place(t, goal, "positivity") // the project's, which only shares a name with Mathlib's
	require.Equal(t, verify.Undecided, own.Outcome)
	require.Contains(t, own.Reason, "`positivity`")
}

func TestAnEditThatIsUndoneLeavesNoStaleBuild(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Base.lean": "def n := 1\n",
		"P/Use.lean":  "import P.Base\ntheorem t : n = 1 := sorry\n",
	})
	c.scan(t)
	first := c.goal(t, "P.Use:t")
	outdated := c.named(t, "P.Use:t")

	c.edit(t, "P/Base.lean", "1", "2")
	c.scan(t)
	require.Equal(t, first.Header, c.goal(t, "P.Use:t").Header)
	_, err := outdated.Place(t.Context(), []byte("rfl"), nil)
	require.ErrorIs(t, err, ErrNoGoal)

	c.edit(t, "P/Base.lean", "2", "1")
	c.scan(t)
	require.Equal(t, first, c.goal(t, "P.Use:t"))
	require.Equal(t, accepted, c.place(t, first, "rfl"))
}

func TestOnlyAReadingThatIsCutShortIsUndecided(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Dies.lean":   "#eval (IO.Process.exit 0 : IO Unit)\ntheorem t : True := sorry\n",
		"P/Lost.lean":   "import P.Nowhere\ntheorem t : True := sorry\n",
		"P/Plain.lean":  "theorem t : True := sorry\n",
		"P/Import.lean": "import Init.Core\ntheorem t : True := sorry\n",
	})
	c.scan(t)
	require.True(t, c.seen["P/Dies.lean"].Undecided)
	require.NotEmpty(t, c.seen["P/Lost.lean"].Problem)
	require.False(t, c.seen["P/Lost.lean"].Undecided)
	require.NotEqual(t, c.goal(t, "P.Plain:t").Header, c.goal(t, "P.Import:t").Header)
}

func TestFillChecksImportersPastFatalSorries(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"lakefile.toml":  lakefile + "leanOptions = { warningAsError = true }\n",
		"P/Holes.lean":   "theorem a : 1 = 1 := sorry\ntheorem b : 2 = 2 := sorry\ntheorem c : 3 = 3 := sorry\n",
		"P/Watcher.lean": "import P.Holes\n/-- info: 'b' depends on axioms: [sorryAx] -/\n#guard_msgs in #print axioms b\n",
	})
	c.scan(t)
	patch := c.fill(t, by(c.goal(t, "P.Holes:a"), `trace "\nerror: No space left on device"`+"\nrfl"), by(c.goal(t, "P.Holes:b"), "rfl"))
	require.Equal(t, []crdt.Task{"P.Holes:a"}, patch.Filled)
	require.Contains(t, patch.LeftOut[0].Reason, "it breaks P/Watcher.lean")
	require.NotContains(t, c.read(t, "P/Holes.lean"), "set_option")
	require.Len(t, patch.Failing, 1)
	require.Contains(t, patch.Failing[0].String(), "P/Holes.lean: it still has a `sorry`")
}

func TestTheSandboxHidesARepositorysSecrets(t *testing.T) {
	t.Parallel()
	const guard = `#eval show IO Unit from do
  discard (IO.FS.readFile "notes.txt")
  for secret in [".git/config", ".env", "P/.env", "data/key"] do
    if (← (IO.FS.readFile secret).toBaseIO).isOk then throw (.userError secret)
`
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"lakefile.toml": lakefile, "notes.txt": "", ".git/config": "", ".env": "", "P/.env": "", "data/key": "",
		"P/Base.lean": guard,                                                     // runs under Lake
		"P/Use.lean":  "import P.Base\n" + guard + "theorem t : True := sorry\n", // and in a worker
	})
	c := open(t, Options{Dir: dir, Data: filepath.Join(dir, "data")})
	c.scan(t)
	require.Empty(t, c.seen["P/Use.lean"].Problem)
	require.Len(t, c.goals("P.Use:t"), 1)
}

func TestAPausedNodeLetsOthersBuild(t *testing.T) {
	t.Parallel()
	root := Root{Lake: t.TempDir()}
	paused, other := &runner{root: root, supervisor: &sandbox.Supervisor{}}, &runner{root: root}
	runs, started, done := 0, make(chan struct{}), make(chan error)
	go func() {
		done <- paused.inTurn(t.Context(), func(ctx context.Context) error {
			runs++
			if runs > 1 {
				return nil
			}
			close(started)
			<-ctx.Done()
			return os.ErrProcessDone
		})
	}()
	<-started
	paused.supervisor.Suspend()
	unlock, err := other.lock(t.Context())
	require.NoError(t, err)
	unlock()
	paused.supervisor.Resume()
	require.NoError(t, <-done)
	require.Equal(t, 2, runs)
}

func TestAFetchedTreeIsNeverTrusted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"lakefile.toml": lakefile, ".git/HEAD": ""})
	require.NoError(t, MarkFetched(dir))
	require.False(t, open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true}).lake.trusted)
}
