package store

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
)

func TestAFullDiskGivesOneErrorAndLosesNothing(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" {
		command := child(t, t.TempDir())
		command.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		output, err := command.CombinedOutput()
		if os.IsPermission(err) {
			need.That(t, "root, to mount a small disk", err)
		}
		require.NoError(t, err, "%s", output)
		return
	}

	require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m"))
	store, acknowledged := open(t, dir), 0
	err := writeProof(store, 0)
	for ; err == nil; err = writeProof(store, acknowledged) {
		acknowledged++
	}
	require.ErrorIs(t, err, ErrFull)
	require.NotContains(t, err.Error(), "\n")
	require.Positive(t, acknowledged)

	require.NoError(t, syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, "size=20m"))
	require.ErrorIs(t, writeProof(store, acknowledged), ErrFull, "a write after half an entry would be lost")
	require.NoError(t, store.Close())
	require.NoError(t, store.lock.Unlock()) // as the end of the process would
	store = open(t, dir)
	requireProofs(t, store, acknowledged)
	require.NoError(t, writeProof(store, acknowledged))
}
