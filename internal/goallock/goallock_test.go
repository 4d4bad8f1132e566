package goallock_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/goallock"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
)

var goal = crdt.Subject{Task: "g-s1"}

func unsorryLocks(t *testing.T) (locks goallock.Locks, lock string) {
	dir := filepath.Join(t.TempDir(), "goal locks")
	locks, err := goallock.ForUnsorry(dir, unsorry.IsID)
	require.NoError(t, err)
	return locks, filepath.Join(dir, "goal-g-s1.lock")
}

func plant(t *testing.T, lock, token string) {
	require.NoError(t, os.MkdirAll(lock, 0o750))
	require.NoError(t, os.WriteFile(filepath.Join(lock, "pid"), []byte(token), 0o600))
}

func TestALockIsWhatTheBashAgentExpects(t *testing.T) {
	locks, lock := unsorryLocks(t)
	release, err := locks.Take(goal)
	require.NoError(t, err)
	token, err := os.ReadFile(filepath.Join(lock, "pid"))
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintln(os.Getpid()), string(token))

	_, err = locks.Take(goal)
	require.ErrorIs(t, err, goallock.ErrHeld)
	release()
	left, err := os.ReadDir(filepath.Dir(lock))
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAShellsLockHoldsUntilItIsKilled(t *testing.T) {
	locks, lock := unsorryLocks(t)
	agent := exec.CommandContext(t.Context(), "sh", "-c", `mkdir -p "$0" && echo $$ $(TZ=Pacific/Auckland date) > "$0/pid" && echo && read end`, lock)
	_, err := agent.StdinPipe()
	require.NoError(t, err)
	output, err := agent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, agent.Start())
	require.True(t, bufio.NewScanner(output).Scan())

	_, err = locks.Take(goal)
	require.ErrorIs(t, err, goallock.ErrHeld)
	require.NoError(t, agent.Process.Kill())
	require.Error(t, agent.Wait())
	release, err := locks.Take(goal)
	require.NoError(t, err)
	release()
}

func TestOneOfManyReclaimsAStaleLock(t *testing.T) {
	running := fmt.Sprintln(os.Getpid())
	for name, spoil := range map[string]func(lock string){
		"no owner": func(lock string) { plant(t, lock, "") },
		"garbled":  func(lock string) { plant(t, lock, "-1 x") },
		"reused id": func(lock string) {
			plant(t, lock, running)
			require.NoError(t, os.Chtimes(filepath.Join(lock, "pid"), time.Time{}, time.Now().Add(-24*time.Hour)))
		},
		"killed node with the same id": func(lock string) {
			plant(t, lock, running)
			require.NoError(t, os.WriteFile(filepath.Join(lock, "held"), nil, 0o600))
		},
	} {
		locks, lock := unsorryLocks(t)
		spoil(lock)
		var nodes sync.WaitGroup
		var refused atomic.Int32
		for range 10 {
			nodes.Go(func() {
				release, err := locks.Take(goal)
				if errors.Is(err, goallock.ErrHeld) {
					refused.Add(1)
				} else if err == nil {
					t.Cleanup(release)
				}
			})
		}
		nodes.Wait()
		require.EqualValues(t, 9, refused.Load(), name)
	}
}

func TestReleaseLeavesAnothersLock(t *testing.T) {
	locks, lock := unsorryLocks(t)
	release, err := locks.Take(goal)
	require.NoError(t, err)
	plant(t, lock, "1\n")
	release()
	require.DirExists(t, lock)
}

func TestLakeLocksAreScopedToTheRepositoryAndBinding(t *testing.T) {
	dir := t.TempDir()
	take := func(repository string, goal crdt.Subject) error {
		locks, err := goallock.ForLake(dir, repository)
		require.NoError(t, err)
		release, err := locks.Take(goal)
		if err == nil {
			t.Cleanup(release)
		}
		return err
	}
	hole := crdt.Subject{Task: "A.B:«../../x»"}
	require.NoError(t, take("ours", hole))
	require.ErrorIs(t, take("ours", hole), goallock.ErrHeld)
	require.NoError(t, take("theirs", hole))
	require.NoError(t, take("ours", crdt.Subject{Task: hole.Task, Binding: crdt.Hash{1}}))
	locks, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, locks, 3)
}
