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

func TestRepairLosesNoTextAndRestsOnNothingOpen(t *testing.T) {
	t.Parallel()
	const (
		finished = "theorem twice (n : Nat) : n + n = 2 * n := by omega\n"
		assumed  = "theorem thrice (n : Nat) : n + n + n = 3 * n := by omega\n"
		renamed  = "theorem uses : Good 1 := good_one_old\n"
		misspelt = "-- About the next one.\ntheorm kept : True := by\n  trivial\n"
	)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"lakefile.toml": "name = \"p\"\n[[lean_lib]]\nname = \"P\"\nroots = [\"A\", \"P\"]\n",
		"A.lean": "theorem twice (n : Nat) : n + n = 2 * n := sorry\naxiom thrice (n : Nat) : n + n + n = 3 * n\n" +
			"opaque Good : Nat → Prop\ntheorem good_one : Good 1 := sorry\n",
		"P.lean": "import A\n" + finished + assumed + renamed +
			"theorem first (n : Nat) : 0 + n = n := by\n  old_tactic\n\n" + misspelt + "\nexample : True := trivial\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	p, err := lake.Open(t.Context(), lake.Options{Dir: dir, Data: t.TempDir(), Trusted: true, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })

	report, err := repair.Project(t.Context(), p, repair.Request{Budget: time.Second})
	require.NoError(t, err)
	require.False(t, report.Builds)
	require.Len(t, report.Repaired, 1)
	require.Equal(t, "first", report.Repaired[0].Declaration)
	for _, kept := range []string{finished, assumed, renamed, misspelt} {
		require.Contains(t, string(report.Patch.Edits[0].After), kept)
	}
}
