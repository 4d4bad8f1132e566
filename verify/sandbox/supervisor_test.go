package sandbox

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const spin = "while :; do :; done"

func TestLimitsEndTheWholeGroup(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		limits Limits
		want   error
	}{
		"wall time":          {"wait", Limits{Wall: time.Millisecond}, ErrWallTime},
		"a child's CPU time": {"(" + spin + ") & wait", Limits{CPU: 50 * time.Millisecond}, ErrCPUTime},
	} {
		t.Run(name, func(t *testing.T) {
			var s Supervisor
			pipe, gone := namedPipe(t)
			p := startAndAwaitLine(t, &s, shell(holdPipe+"; echo; "+test.script, pipe))
			require.Len(t, s.Groups(), 1)
			err := p.Watch(t.Context(), test.limits, nil)
			require.ErrorIs(t, err, test.want)
			require.ErrorIs(t, err, ErrLimit)
			p.Kill()
			<-gone
			require.Empty(t, s.Groups())
			require.GreaterOrEqual(t, s.Usage().CPU, test.limits.CPU, "what was killed still counts")
		})
	}
}

func TestMemoryLimitCountsPrivateMemory(t *testing.T) {
	_, err := new(Supervisor).Run(t.Context(), helper(t, "grow"), Limits{Memory: 100 << 20})
	require.ErrorIs(t, err, ErrMemory)
}

func TestSharedMemoryLimitTakesSpareProcessesFirst(t *testing.T) {
	var s Supervisor
	small := startAndAwaitLine(t, &s, shell("echo; sleep 600"))
	busy := startAndAwaitLine(t, &s, helper(t, "grow"))
	idle := startAndAwaitLine(t, &s, helper(t, "grow"))
	idle.SetIdle(true)
	s.SetMemoryLimit(s.Usage().Memory * 3 / 4)
	require.ErrorIs(t, idle.Wait(), ErrMemory)
	require.Len(t, s.Groups(), 2)
	s.SetMemoryLimit(100 << 20)
	require.ErrorIs(t, busy.Wait(), ErrMemory)
	require.Equal(t, []int{small.group}, s.Groups())
}

func TestChildrenEndWithTheirProgram(t *testing.T) {
	pipe, gone := namedPipe(t)
	output, err := new(Supervisor).Run(t.Context(), shell(holdPipe+"; echo out; echo err >&2; exit 7", pipe), Limits{})
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 7, exit.ExitCode())
	require.Equal(t, Output{[]byte("out\n"), []byte("err\n")}, output)
	<-gone
}

func TestNothingOutlivesTheNode(t *testing.T) {
	for _, state := range []string{"running", "suspended"} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			pipe, gone := namedPipe(t)
			c := helper(t, "node", pipe, state)
			node := exec.Command(c.Path, c.Args...)
			node.Env, node.Stdin, node.SysProcAttr = c.Env, c.Stdin, &syscall.SysProcAttr{Setpgid: true}
			stdout, err := node.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, node.Start())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)
			// A terminal signals the whole group, as here.
			require.NoError(t, syscall.Kill(-node.Process.Pid, signal))
			require.Error(t, node.Wait())
			<-gone
		}
	}
}

func TestNoLimitRunsWhileSuspended(t *testing.T) {
	var s Supervisor
	s.Suspend()
	p, err := s.Start(shell(spin), io.Discard, io.Discard)
	require.NoError(t, err)
	defer p.Kill()
	limits := Limits{Wall: time.Millisecond, CPU: 20 * time.Millisecond}
	severalLooks, cancel := context.WithTimeout(t.Context(), 4*watchInterval)
	defer cancel()
	require.ErrorIs(t, p.Watch(severalLooks, limits, nil), context.DeadlineExceeded)

	s.Resume()
	require.ErrorIs(t, p.Watch(t.Context(), Limits{CPU: limits.CPU}, nil), ErrCPUTime)
}

func TestWorkInThisProcessAwaitsTheEndOfASuspension(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Supervisor
		require.NoError(t, s.Await(t.Context()))
		s.Suspend()
		ended := make(chan error, 1)
		go func() { ended <- s.Await(t.Context()) }()
		synctest.Wait()
		require.Empty(t, ended)
		s.Resume()
		require.NoError(t, <-ended)
	})
}

func TestSleepIsNotCounted(t *testing.T) {
	now := time.Unix(0, 0)
	watch := stopwatch{last: now}
	require.Equal(t, watchInterval, watch.read(now.Add(watchInterval)))
	require.Equal(t, watchInterval+longestGap, watch.read(now.Add(3*time.Hour)))
}

func TestLowPriorityReachesChildren(t *testing.T) {
	s := Supervisor{LowPriority: true}
	input, proceed := io.Pipe()
	c := shell("read line; ps -o nice= -p $$ 2>/dev/null || nice")
	c.Stdin = input
	var said strings.Builder
	p, err := s.Start(c, &said, io.Discard)
	require.NoError(t, err)
	require.NoError(t, proceed.Close())
	require.NoError(t, p.Wait())
	require.Equal(t, "19", strings.TrimSpace(said.String()))
}

func TestTailKeepsTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tail := Tail{Limit: rapid.IntRange(1, 20).Draw(t, "limit")}
		var all string
		for _, chunk := range rapid.SliceOf(rapid.String()).Draw(t, "chunks") {
			_, _ = tail.Write([]byte(chunk))
			all += chunk
		}
		require.Equal(t, all[max(0, len(all)-tail.Limit):], string(tail.Bytes()))
	})
}
