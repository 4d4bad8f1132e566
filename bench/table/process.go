package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// cost is what a process and its children used. Memory is the largest one's peak.
type cost struct {
	wall, cpu time.Duration
	memory    int64
}

func (c cost) String() string { return fmt.Sprintf("%s of CPU, %d MB", brief(c.cpu), c.memory>>20) }

// command runs a program in dir, with the toolchain in front and none of the user's settings.
func (b *bench) command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(),
		"PATH="+filepath.Dir(b.lean.Bin("lean"))+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"LEAN_SYSROOT="+b.lean.Root, // or the REPL starts a process for each request, to find it
		"XDG_CONFIG_HOME="+b.scratch,
		"QEDMESH_YIELD=false") // the alternatives run at full priority too
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// finish runs a command to its end.
func finish(cmd *exec.Cmd) (output []byte, spent cost) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	started := time.Now()
	output, err := cmd.Output()
	if err != nil {
		must.Failf("%s: %w: %.2000s%.2000s", strings.Join(cmd.Args, " "), err, stderr.Bytes(), output)
	}
	spent = costOf(cmd)
	spent.wall = time.Since(started)
	return output, spent
}

// costOf is what a command that has ended used, but for the time by the clock.
func costOf(cmd *exec.Cmd) cost {
	ended := cmd.ProcessState
	return cost{cpu: ended.UserTime() + ended.SystemTime(), memory: ended.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

// costSoFar is what a command that is still running has used. The memory is its own peak.
func costSoFar(cmd *exec.Cmd) cost {
	status := must.Get(must.Get(procfs.NewProc(cmd.Process.Pid)).NewStatus())
	return cost{cpu: sandbox.Measure(cmd.Process.Pid).CPU, memory: int64(status.VmHWM)}
}

// user is a project with a data directory of its own.
type user struct {
	*bench
	project, data string
}

func (b *bench) newUser(project string) user {
	return user{b, project, must.Get(os.MkdirTemp(b.scratch, "data"))}
}

func (u user) invoke(ctx context.Context, args ...string) *exec.Cmd {
	return u.command(ctx, u.project, u.qedmesh, append(args, "--data", u.data, "--json")...)
}

func (u user) do(ctx context.Context, args ...string) { finish(u.invoke(ctx, args...)) }

// ask runs a command, and decodes its answer.
func ask[T any](ctx context.Context, u user, args ...string) (answer T, spent cost) {
	output, spent := finish(u.invoke(ctx, args...))
	must.Do(json.Unmarshal(output, &answer))
	return answer, spent
}

func (u user) invite(ctx context.Context) string {
	answer, _ := ask[struct{ Invite string }](ctx, u, "invite")
	return answer.Invite
}

// listing is a line of `qedmesh goals`.
type listing struct{ ID, File string }

// event is a line of `qedmesh run`.
type event struct {
	Event, Goal   string
	Goals, Proved int
}

// watch runs a node until it ends, or until more returns false.
func watch(cmd *exec.Cmd, more func(event) bool) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output := must.Get(cmd.StdoutPipe())
	must.Do(cmd.Start())
	defer func() { _ = cmd.Cancel() }() // in case more fails
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) == nil && !more(e) {
			_ = cmd.Cancel() // it may have ended already
			break
		}
	}
	_, _ = io.Copy(io.Discard, output)
	if err := cmd.Wait(); !cmd.ProcessState.Success() {
		must.Failf("%w: %.2000s", err, stderr.Bytes())
	}
}
