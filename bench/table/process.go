package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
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

func finish(cmd *exec.Cmd) (output []byte, spent cost, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	spent.wall, err = timed(func() (err error) {
		output, err = cmd.Output()
		return err
	})
	if err != nil {
		return nil, spent, fmt.Errorf("%s: %w: %.2000s%.2000s", strings.Join(cmd.Args, " "), err, stderr.Bytes(), output)
	}
	spent.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		spent.memory = usage.Maxrss << 10
	}
	return output, spent, nil
}

// cpuUnder is the CPU time so far of a process and of all its descendants, live or reaped.
func cpuUnder(pid int) time.Duration {
	const tick = 10 * time.Millisecond
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0 // it has just ended, and now counts in its parent
	}
	stat, _ := process.Stat()
	total := time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for child, children := 0, bytes.NewReader(text); ; total += cpuUnder(child) {
			if _, err := fmt.Fscan(children, &child); err != nil {
				break
			}
		}
	}
	return total
}

// user is a project with a data directory of its own.
type user struct {
	*bench
	project, data string
}

func (b *bench) newUser(project string) (user, error) {
	data, err := os.MkdirTemp(b.scratch, "data")
	return user{b, project, data}, err
}

func (u user) invoke(ctx context.Context, args ...string) *exec.Cmd {
	return u.command(ctx, u.project, u.qedmesh, append(args, "--data", u.data, "--json")...)
}

func (u user) do(ctx context.Context, args ...string) error {
	_, _, err := finish(u.invoke(ctx, args...))
	return err
}

// ask runs a command, and decodes its answer.
func ask[T any](ctx context.Context, u user, args ...string) (answer T, spent cost, err error) {
	output, spent, err := finish(u.invoke(ctx, args...))
	if err != nil {
		return answer, spent, err
	}
	return answer, spent, json.Unmarshal(output, &answer)
}

// listing is a line of `qedmesh goals`.
type listing struct{ ID, File string }

// event is a line of `qedmesh run`.
type event struct {
	Event, Goal   string
	Goals, Proved int
}

// watch runs a node until it ends, or until more returns false.
func watch(cmd *exec.Cmd, more func(event) bool) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) == nil && !more(e) {
			_ = cmd.Cancel() // it may have ended already
			break
		}
	}
	_, _ = io.Copy(io.Discard, output)
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%w: %.2000s", err, stderr.Bytes())
	}
	return nil
}
