package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
)

func TestCases(t *testing.T) { runCases(t, false) }

func TestJudgeAndSandboxHoldWithoutTheInertCheck(t *testing.T) { runCases(t, true) }

func runCases(t *testing.T, runAnything bool) {
	folders, err := filepath.Glob("testdata/cases/*")
	require.NoError(t, err)
	require.Len(t, folders, 50)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			read := func(name string) string {
				content, err := os.ReadFile(filepath.Join(folder, name))
				require.NoError(t, err)
				return string(content)
			}
			expected, _, _ := strings.Cut(read("expect"), "\n")
			c := newChecker()
			c.runAnything = runAnything
			if runAnything && strings.Contains(folder, "endless") {
				c.timeout, expected = time.Second, string(verify.Undecided)
			}
			verdict := verdictOn(t, c, read("goal.lean"), read("proof.lean"))
			t.Log(verdict.Reason)
			requireVerdict(t, verify.Outcome(expected), "", verdict)
			require.NoFileExists(t, filepath.Join(workersDir, "marker"))
			require.NoFileExists(t, "marker")
		})
	}
}
