package repair_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/repair"
)

// repairOf repairs a project of A.lean and P.lean.
func repairOf(t *testing.T, files map[string]string) repair.Report {
	t.Helper()
	dir := t.TempDir()
	files["lakefile.toml"] = "name = \"p\"\n[[lean_lib]]\nname = \"P\"\nroots = [\"A\", \"P\"]\n"
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	p, err := lake.Open(t.Context(), lake.Options{Dir: dir, Data: t.TempDir(), Trusted: true, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	report, err := repair.Project(t.Context(), p, repair.Request{Budget: time.Second})
	require.NoError(t, err)
	return report
}

func TestRepairLosesNoTextAndRestsOnNothingOpen(t *testing.T) {
	t.Parallel()
	const (
		finished = "theorem twice (n : Nat) : n + n = 2 * n := by omega\n"
		assumed  = "theorem thrice (n : Nat) : n + n + n = 3 * n := by omega\n"
		renamed  = "theorem uses : Good 1 := good_one_old\n"
		misspelt = "-- About the next one.\ntheorm kept : True := by\n  trivial\n"
	)
	report := repairOf(t, map[string]string{
		"A.lean": "theorem twice (n : Nat) : n + n = 2 * n := sorry\naxiom thrice (n : Nat) : n + n + n = 3 * n\n" +
			"opaque Good : Nat → Prop\ntheorem good_one : Good 1 := sorry\n",
		"P.lean": "import A\n" + finished + assumed + renamed +
			"theorem first (n : Nat) : 0 + n = n := by\n  old_tactic\n\n" + misspelt + "\nexample : True := trivial\n",
	})
	require.False(t, report.Builds)
	require.Len(t, report.Repaired, 1)
	require.Equal(t, "first", report.Repaired[0].Declaration)
	for _, kept := range []string{finished, assumed, renamed, misspelt} {
		require.Contains(t, string(report.Patch.Edits[0].After), kept)
	}
}

func TestAMendedTheoremDoesNotVouchForItsNamesakeInAnotherFile(t *testing.T) {
	t.Parallel()
	report := repairOf(t, map[string]string{
		"A.lean": "private theorem good_one (n : Nat) : 0 + n = n := by\n  old_tactic\n",
		"P.lean": "import A\nopaque Good : Nat → Prop\nprivate theorem good_one : Good 1 := sorry\ntheorem uses : Good 1 := good_one_old\n",
	})
	require.Len(t, report.Repaired, 1)
	require.Len(t, report.Left, 1)
	require.Equal(t, "uses", report.Left[0].Declaration)
}
