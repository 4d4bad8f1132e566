package worker

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUrgentWorkTakesTheWorkerThatHasItsFile(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 1}, accept)
	busy, err := pool.Acquire(t.Context(), Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	require.False(t, busy.Wanted())
	resumed := make(chan *Worker, 1)
	go func() {
		for !busy.Wanted() {
			runtime.Gosched()
		}
		busy.Release()
		again, _ := pool.Acquire(t.Context(), Elaborator, Imports{}, "A.lean")
		resumed <- again
	}()

	ctx, done := Urgent(t.Context())
	for range 2 { // it keeps the worker in between
		w, err := pool.Acquire(ctx, Elaborator, Imports{}, "A.lean")
		require.NoError(t, err)
		require.Same(t, busy, w)
		w.Release()
	}
	require.Empty(t, resumed)
	done()
	require.Same(t, busy, <-resumed)
	require.Len(t, pool.config.Supervisor.Groups(), 1)
}

func TestUrgentWorkDoesNotQueueBehindWorkThatCannotYield(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 1}, accept)
	busy, err := pool.Acquire(t.Context(), Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	ctx, done := Urgent(t.Context())
	extra, err := pool.Acquire(ctx, Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	require.NotSame(t, busy, extra)
	extra.Release()
	done()
	extra.usage.Memory += 2 * maxGrowth // as after reading a long file
	require.Greater(t, extra.idleTime(), defaultIdleTime)
	require.False(t, extra.tooOld(extra.started.Add(2*shortestLife)))
	require.Len(t, pool.slots[Elaborator], 1, "the other's slot stays taken")
	busy.Release()
	require.Empty(t, pool.slots[Elaborator])
}

func TestNoWorkQueuesBehindSpareWork(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 1}, accept)
	spare, err := pool.Acquire(Spare(t.Context()), Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	ordinary, err := pool.Acquire(t.Context(), Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	require.NotSame(t, spare, ordinary)
	spare.Release()
	require.Len(t, pool.slots[Elaborator], 1)
	ordinary.Release()
}
