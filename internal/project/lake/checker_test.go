package lake

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/check"
)

func TestCheckerUsesTheProjectsModulesAndOptions(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"lakefile.toml": "leanOptions.autoImplicit = false\n" + lakefile,
		"P/Base.lean":   "def seven := 7\ntheorem unproved : seven = 8 := sorry",
	})
	checker, workers, err := OpenChecker(t.Context(), Options{Trusted: true}, filepath.Join(c.dir, "P"), check.DefaultTimeout)
	require.NoError(t, err)
	defer func() { require.NoError(t, workers.Close()) }()
	try := func(head, proof string) (verify.Verdict, error) {
		path := filepath.Join(t.TempDir(), "Outside.lean")
		return checker.Check(t.Context(), check.Request{
			Goal: check.File{Path: path, Text: head + "sorry"}, Proof: check.File{Path: path, Text: head + proof}, Theorem: "target",
		})
	}
	verdict, err := try("import P.Base\ntheorem target : seven = 7 := ", "rfl")
	require.NoError(t, err)
	require.Equal(t, verify.Verdict{Outcome: verify.Accept}, verdict)

	verdict, err = try("import P.Base\ntheorem target : seven = 8 := ", "unproved")
	require.NoError(t, err)
	require.Equal(t, verify.Verdict{Outcome: verify.Reject, Reason: "the proof rests on sorry"}, verdict)

	for _, head := range []string{"import P.Base\ntheorem target : unbound = seven := ", "import P.Absent\ntheorem target : True := "} {
		_, err = try(head, "sorry")
		require.Equal(t, fault.Misuse, fault.StatusOf(err), err)
	}
}
