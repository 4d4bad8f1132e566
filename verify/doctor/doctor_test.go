package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

func TestThisMachineMayRun(t *testing.T) {
	report := Summarize(Examine(t.Context(), t.TempDir(), nil))
	require.Empty(t, report.Reasons)
	require.True(t, report.MayRun)
	lean, err := toolchain.Find("")
	require.NoError(t, err)
	require.Len(t, report.Checks, 6)
	require.Equal(t, examineKernel(lean), report.Checks[4])
	for _, result := range slices.Delete(report.Checks, 4, 5) {
		require.Equal(t, OK, result.State, result.Detail)
	}
}

func TestAKernelWithPublishedBugsIsAWarning(t *testing.T) {
	for version, want := range map[string]State{
		"4.9.0": Warning, "4.32.2": Warning, "4.33.0": Warning, "4.34.0-rc1": Warning, "4.33.1": Warning, "4.34.0": Warning,
		"4.34.1": OK, "4.36.0-nightly-2026-10-01": OK, "5.0.0": OK,
	} {
		require.Equal(t, want, examineKernel(toolchain.Toolchain{Version: version}).State, version)
	}
}

func emptyMachine(t *testing.T) string {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "PATH", "ELAN_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, home)
	}
	return home
}

func TestEachMissingProgramIsOneReason(t *testing.T) {
	report := Summarize(Examine(t.Context(), emptyMachine(t), nil))
	require.False(t, report.MayRun)
	require.Equal(t, fault.Misuse, report.Status)
	require.Len(t, report.Reasons, 2)
	require.Contains(t, report.Reasons[0], "git does not run")
	require.Contains(t, report.Reasons[1], "no Lean is installed")
}

func TestLeanThatCannotCompileTheWorkers(t *testing.T) {
	home := emptyMachine(t)
	for path, content := range map[string]string{
		"bin/lean":               "#!/bin/sh\necho 'Main.lean:1:0: error: unknown constant'; exit 1",
		"include/lean/version.h": `#define LEAN_VERSION_STRING "4.2.0"`,
	} {
		path = filepath.Join(home, "toolchains", "old", path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
	}
	checks := Examine(t.Context(), home, nil)
	workers := checks[len(checks)-1]
	require.Equal(t, Failed, workers.State)
	require.Equal(t, fault.Misuse, workers.Status)
	require.Contains(t, workers.Detail, "do not compile on Lean 4.2.0")
}

func TestWarningsKeepNoNodeFromRunning(t *testing.T) {
	checks := []Check{{State: Warning, Detail: "no sandbox"}}
	require.True(t, Summarize(checks).MayRun)
	report := Summarize(append(checks, Check{State: Failed, Detail: "too hot"}))
	require.Equal(t, []string{"too hot"}, report.Reasons)
	require.Equal(t, fault.No, report.Status)
}
