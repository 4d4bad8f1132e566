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
	compiled, err := filepath.Glob(filepath.Join(b.dir, "modules", "*.olean"))
	require.NoError(t, err)
	require.Len(t, compiled, 2)
}
