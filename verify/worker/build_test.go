package worker

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/progress"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

func findLean(t *testing.T) toolchain.Toolchain {
	t.Helper()
	lean, err := toolchain.Pin{Name: toolchain.Default}.Find()
	require.NoError(t, err)
	return lean
}

func TestWorkersBuildAndStart(t *testing.T) {
	pool, err := NewPool(t.Context(), Config{Toolchain: findLean(t), Supervisor: &sandbox.Supervisor{}})
	require.NoError(t, err)
	defer func() { _ = pool.Close() }()
	require.Empty(t, pool.Omitted())
	var failure *LeanError
	_, err = pool.Acquire(t.Context(), Elaborator, Imports{Header: ParseHeader("import Nope")}, "")
	require.ErrorAs(t, err, &failure)
	require.Contains(t, failure.Message, "Nope")

	w, err := pool.Acquire(t.Context(), Quarantine, Imports{Header: ParseHeader("")}, "")
	require.NoError(t, err)
	defer w.Release()
	_, err = w.Call(t.Context(), "dance", nil, new(bool), sandbox.Limits{})
	require.ErrorAs(t, err, &failure)
}

func TestBuildRecompilesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	builds := 0
	b := builder{
		supervisor: &sandbox.Supervisor{}, lean: findLean(t), cache: filepath.Join(t.TempDir(), "mon cache"),
		stallTimeout: time.Hour, waits: progress.NewReporter(func(line string) {
			if strings.Contains(line, "happens once") {
				builds++
			}
		}),
	}
	sources := fstest.MapFS{tokensFile: {}, "Lib/Word.lean": {Data: []byte(`def word := "built"`)}}
	buildAndRun := func(main string) (string, error) {
		sources["Main.lean"] = &fstest.MapFile{Data: []byte("import Lib.Word\n" + main)}
		program, err := b.build(t.Context(), sources)
		if err != nil {
			return "", err
		}
		output, err := b.supervisor.Run(t.Context(), sandbox.Command{Path: program}, sandbox.Limits{})
		return string(output.Stdout), err
	}

	_, err := buildAndRun("def main := IO.functionOfAnotherVersion word")
	require.ErrorIs(t, err, ErrUnsupported)
	require.ErrorContains(t, err, "move the project to Lean "+toolchain.Advised)
	require.Equal(t, fault.Misuse, fault.StatusOf(err))

	for range 2 {
		said, err := buildAndRun("def main := IO.print word")
		require.NoError(t, err)
		require.Equal(t, "built", said)
	}
	require.Equal(t, 2, builds)
	compiled, err := filepath.Glob(filepath.Join(b.dir, unitsDir, "*.olean"))
	require.NoError(t, err)
	require.Len(t, compiled, 2)
}

func TestModulesInOneUnitStayApart(t *testing.T) {
	t.Parallel()
	b := builder{supervisor: &sandbox.Supervisor{}, lean: findLean(t), cache: t.TempDir()}
	sources := fstest.MapFS{tokensFile: {}}
	for path, source := range map[string]string{
		"A.lean":                 "open Nat\nprivate def List.sum' := 1\nprivate def word := \"a\"\ndef a := word",
		"B.lean":                 "open Int\ndef b := toString (gcd 4 6)\n#check_failure List.sum'\n#check_failure succ_ne_zero",
		"Twin.lean":              "private def word := \"c\"\ndef c := word",
		"Broken.lean":            "import A\nimport B\n\ndef broken : Nat := gone",
		"Qedmesh/Parts/Bad.lean": "import Broken\ninitialize IO.print \"bad \"",
		"Qedmesh/Parts/Ok.lean":  "initialize IO.print \"ok \"",
		"Main.lean":              "import A\nimport B\nimport Twin\nimport Qedmesh.Parts.Bad\nimport Qedmesh.Parts.Ok\ndef main := IO.print (a ++ b ++ c)",
	} {
		sources[path] = &fstest.MapFile{Data: []byte(source)}
	}
	program, err := b.build(t.Context(), sources)
	require.NoError(t, err)
	output, err := b.supervisor.Run(t.Context(), sandbox.Command{Path: program}, sandbox.Limits{})
	require.NoError(t, err)
	require.Equal(t, "ok a2c", string(output.Stdout))
	omitted := OmittedFrom(program)
	require.Len(t, omitted, 1)
	require.Equal(t, "bad", omitted[0].Part)
	require.Regexp(t, `^Broken\.lean:4:20: error.*gone`, omitted[0].Error)
}
