package worker

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// scriptedPool's workers import at once, and run script on every other request,
// which is in $line. In it, reply answers with some JSON.
func scriptedPool(t *testing.T, config Config, script string) *Pool {
	t.Helper()
	program := filepath.Join(t.TempDir(), "worker")
	require.NoError(t, os.WriteFile(program, []byte(`#!/bin/sh
id=0
reply() { echo "qedmesh {\"id\":$id,\"ok\":$1}"; }
while read -r line; do
	id=$((id + 1))
	if [ $id = 1 ]; then reply true; else `+script+`; fi
done`), 0o700))
	config.Supervisor = &sandbox.Supervisor{}
	pool := newPool(config, program)
	pool.command.Permissions.Write = []string{config.Project}
	t.Cleanup(func() {
		require.NoError(t, pool.Close())
		require.Empty(t, config.Supervisor.Groups())
	})
	return pool
}

const accept = `reply '{"verdict":"accept"}'`

// misbehave runs script if the request's goal is "bad", and accepts otherwise.
func misbehave(script string) string {
	return `case $line in *YmFk*) ` + script + `;; *) ` + accept + `;; esac`
}

func requireUndecidedThenRecovers(t *testing.T, pool *Pool, limits sandbox.Limits, reason string) {
	t.Helper()
	verdict, err := pool.Judge(t.Context(), Imports{}, Case{Goal: []byte("bad"), Limits: limits})
	require.NoError(t, err)
	require.Equal(t, verify.Undecided, verdict.Outcome)
	require.Contains(t, verdict.Reason, reason)
	require.Empty(t, pool.config.Supervisor.Groups())

	verdict, err = pool.Judge(t.Context(), Imports{}, Case{})
	require.NoError(t, err)
	require.Equal(t, verify.Accept, verdict.Outcome)
}

func TestSilenceIsNeverAPass(t *testing.T) {
	for script, reason := range map[string]string{
		"exit 0":                            "without an answer (exit status 0)",
		"echo accept; exit 0":               "without an answer",
		"id=9; " + accept:                   "without an answer",
		"echo Stack overflow >&2; exit 134": "Stack overflow",
	} {
		requireUndecidedThenRecovers(t, scriptedPool(t, Config{}, misbehave(script)), sandbox.Limits{}, reason)
	}
}

func TestHalfAReplyAndAChildEndAtTheDeadline(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	bothGone := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(dir + "/pipe")
		bothGone <- err
	}()
	pool := scriptedPool(t, Config{Project: dir}, misbehave(`exec 3>pipe; printf 'qedmesh {"id":2,"ok":{"verd'; sleep 600 & wait`))
	requireUndecidedThenRecovers(t, pool, sandbox.Limits{Wall: time.Millisecond}, "time limit")
	require.NoError(t, <-bothGone)
}

func TestOutgrowingTheMemoryCapIsUndecided(t *testing.T) {
	pool := scriptedPool(t, Config{Memory: 20 << 20}, misbehave(`x=x; while :; do x=$x$x; done`))
	requireUndecidedThenRecovers(t, pool, sandbox.Limits{}, "memory limit of 20 MB")
}

func TestWorkerThatHeedsCancelStaysWarm(t *testing.T) {
	pool := scriptedPool(t, Config{}, `read -r said; reply "\"$said\""`)
	w := acquire(t, pool, Elaborator, "", "")
	var said string
	_, err := w.Call(t.Context(), "work", nil, &said, sandbox.Limits{Wall: time.Millisecond})
	require.ErrorIs(t, err, sandbox.ErrWallTime)
	require.Equal(t, "cancel", said)
	w.Release()
	require.Same(t, w, acquire(t, pool, Elaborator, "", ""))
}

func acquire(t *testing.T, pool *Pool, role Role, header, affinity string) *Worker {
	t.Helper()
	w, err := pool.Acquire(t.Context(), role, Imports{Header: ParseHeader(header)}, affinity)
	require.NoError(t, err)
	return w
}

func TestWorkersAreKeptByRoleImportsAndFile(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 2}, accept)
	a, b := acquire(t, pool, Elaborator, "", "A.lean"), acquire(t, pool, Elaborator, "", "B.lean")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := pool.Acquire(cancelled, Elaborator, Imports{}, "")
	require.ErrorIs(t, err, context.Canceled, "both are busy")
	a.Release()
	b.Release()

	for file, want := range map[string]*Worker{"A.lean": a, "B.lean": b} {
		require.Same(t, want, acquire(t, pool, Elaborator, "-- the same imports", file))
		want.Release()
	}
	rebuilt, err := pool.Acquire(t.Context(), Elaborator, Imports{Header: ParseHeader(""), Revision: "2"}, "A.lean")
	require.NoError(t, err)
	for _, other := range []*Worker{rebuilt, acquire(t, pool, Quarantine, "", "A.lean"), acquire(t, pool, Elaborator, "import X", "A.lean")} {
		require.True(t, other != a && other != b)
	}
}

func TestLeastRecentlyUsedWorkerMakesRoom(t *testing.T) {
	pool := scriptedPool(t, Config{Memory: 1 << 30}, accept)
	var workers []*Worker
	for _, header := range []string{"import A", "import B", "import A", "import C"} {
		w := acquire(t, pool, Elaborator, header, "")
		w.usage.Memory = 400 << 20
		w.Release()
		workers = append(workers, w)
	}
	require.Equal(t, []*Worker{workers[0], workers[3]}, pool.workers)
	require.False(t, workers[1].process.alive())
}

func TestIdleWorkerEnds(t *testing.T) {
	pool := scriptedPool(t, Config{IdleTime: time.Millisecond}, accept)
	w := acquire(t, pool, Elaborator, "", "")
	w.Release()
	<-w.process.Done()
	require.NotSame(t, w, acquire(t, pool, Elaborator, "", ""))
}

func TestClosedPoolLendsNothing(t *testing.T) {
	pool := scriptedPool(t, Config{}, accept)
	busy := acquire(t, pool, Elaborator, "", "")
	require.NoError(t, pool.Close())
	busy.Release()
	_, err := pool.Acquire(t.Context(), Elaborator, Imports{}, "")
	require.ErrorIs(t, err, ErrClosed)
}

func TestWorkerThatHasGrownEndsSooner(t *testing.T) {
	w := &Worker{pool: &Pool{config: Config{IdleTime: time.Hour}}, imported: 1 << 30, usage: sandbox.Usage{Memory: 1<<30 + maxGrowth}}
	require.Equal(t, time.Hour, w.idleTime())
	w.usage.Memory++
	require.Less(t, w.idleTime(), time.Hour)
}

func TestWorkerInSteadyUseIsReplacedUnlessThatIsDear(t *testing.T) {
	w := &Worker{started: time.Unix(0, 0), startCPU: time.Second}
	require.False(t, w.tooOld(w.started.Add(shortestLife)))
	require.True(t, w.tooOld(w.started.Add(2*shortestLife)))
	w.startCPU = time.Minute
	require.False(t, w.tooOld(w.started.Add(2*shortestLife)))
}

func TestEachBusyJudgeIsWorthOneWait(t *testing.T) {
	pool := scriptedPool(t, Config{Workers: 3}, accept)
	busy := acquire(t, pool, judge, "", "")
	pool.slots[judge] <- struct{}{}
	_, soon := pool.takeIdle(busy.key, "")
	require.NotNil(t, soon)
	pool.slots[judge] <- struct{}{}
	_, never := pool.takeIdle(busy.key, "")
	require.Nil(t, never)

	busy.Release()
	<-soon
	require.Same(t, busy, pool.reuse(t.Context(), busy.key, ""))
	require.Nil(t, pool.reuse(t.Context(), busy.key, ""), "a long replay holds nobody up")
}
