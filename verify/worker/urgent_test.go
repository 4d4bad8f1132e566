package worker

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUrgentWorkTakesTheWorkerThatHasItsFile(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 1}, accept)
	busy, err := pool.Acquire(t.Context(), Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	require.False(t, busy.Wanted(busy.Release))
	resumed := make(chan *Worker, 1)
	go func() {
		for !busy.Wanted(busy.Release) {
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

func TestSpareWorkThatRestsGivesUpItsWorkerAtOnce(t *testing.T) {
	pool, ctx := scriptedPool(t, Config{Workers: 1}, accept), Spare(t.Context())
	held, err := pool.Acquire(ctx, Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	releases := 0
	held.Wanted(func() {
		releases++
		held.Release()
	})
	require.NoError(t, Rest(ctx, func(context.Context) error { return nil }))
	require.Zero(t, releases, "nobody wanted it")

	urgent, done := Urgent(t.Context())
	defer done()
	require.NoError(t, Rest(ctx, func(context.Context) error {
		taken, err := pool.Acquire(urgent, Elaborator, Imports{}, "A.lean")
		require.Same(t, held, taken)
		return err
	}))
	require.Equal(t, 1, releases)
}

func TestSpareWorkThatIsAskedForItsWorkerGivesItUpWhenItRests(t *testing.T) {
	pool, ctx := scriptedPool(t, Config{Workers: 1}, accept), Spare(t.Context())
	held, err := pool.Acquire(ctx, Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	held.Wanted(held.Release)
	handover := make(chan *Worker, 1)
	busy, holder := pool.askFor(held.key, "A.lean", handover)
	holder.ask(busy)
	require.Empty(t, handover, "it may be in use")
	require.NoError(t, Rest(ctx, func(context.Context) error {
		require.Len(t, handover, 1)
		return nil
	}))
}

func TestSpareWorkIsNotAskedForASlot(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 1}, accept)
	spare, err := pool.Acquire(Spare(t.Context()), Elaborator, Imports{}, "A.lean")
	require.NoError(t, err)
	ordinary, err := pool.Acquire(t.Context(), Elaborator, Imports{}, "B.lean")
	require.NoError(t, err)
	spare.Wanted(spare.Release)
	ordinary.Wanted(ordinary.Release)
	asked, _ := pool.askFor(spare.key, "C.lean", make(chan *Worker, 1))
	require.Same(t, ordinary, asked)
}
