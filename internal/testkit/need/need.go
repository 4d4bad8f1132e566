// Package need lets a test ask for what a machine with only Go, git and make lacks.
// Without it the test is skipped, except under CI=true, where it fails.
//
// Lean is never asked for here: a test that cannot find Lean fails everywhere.
package need

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// skipList is the variable that names a file, to which the name of each skipped
// test is added. CI runs those tests again with every program installed.
const skipList = "TEST_SKIP_LIST"

// Program returns the path of a program that is on PATH, or that scripts/tool has installed.
func Program(t testing.TB, name string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	path, err := exec.LookPath(filepath.Join(cache, "qedmesh", "tools", name, "bin", name))
	if err != nil {
		That(t, name, errors.New("it is not on PATH"))
	}
	return path
}

// That ends the test if err, from trying to use something such as root's rights, is not nil.
func That(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s: %v", what, err)
	}
	if path := os.Getenv(skipList); path != "" {
		list, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		require.NoError(t, err)
		_, err = fmt.Fprintln(list, t.Name())
		require.NoError(t, errors.Join(err, list.Close()))
	}
	t.Skipf("this test needs %s: %v", what, err)
}
