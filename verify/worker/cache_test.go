package worker

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPruneSparesWhatIsRecentOrRunning(t *testing.T) {
	cache, longAgo := t.TempDir(), time.Now().Add(-2*unusedFor)
	path := func(name string) string { return filepath.Join(cache, name, "file") }
	for _, name := range []string{"old/unused", "new/unused", "new/used", "new/running"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path(name)), 0o750))
		require.NoError(t, os.WriteFile(path(name), nil, 0o600))
		for p := path(name); p != cache; p = filepath.Dir(p) {
			require.NoError(t, os.Chtimes(p, longAgo, longAgo))
		}
	}
	require.True(t, touch(path("new/used")))
	running := lockOf(path("new/running"))
	require.NoError(t, running.RLock())
	defer func() { _ = running.Unlock() }()

	prune(cache, time.Now().Add(-unusedFor))
	left, err := filepath.Glob(path("*/*"))
	require.NoError(t, err)
	require.Equal(t, []string{path("new/running"), path("new/used")}, left)
	require.NoDirExists(t, filepath.Join(cache, "old"))
}

func TestBuildWaitsForAnotherUnlessThatHasStalled(t *testing.T) {
	b := builder{dir: t.TempDir(), stallTimeout: time.Hour}
	program := filepath.Join(b.dir, "program")
	unlock, err := b.lockCache(t.Context(), program)
	require.NoError(t, err)
	defer unlock()

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = b.lockCache(cancelled, program)
	require.ErrorIs(t, err, context.Canceled)

	b.stallTimeout = time.Millisecond
	_, err = b.lockCache(t.Context(), program)
	require.NoError(t, err)
}
