package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// maxOutput bounds what Run keeps of each stream.
const maxOutput = 64 << 20

// ErrOutputCut means that a program wrote more than can be kept, so that what is left may mislead.
var ErrOutputCut = errors.New("its output was cut off")

// Command is a program to start.
type Command struct {
	Path  string // absolute
	Args  []string
	Dir   string
	Env   []string // the whole environment: nothing is inherited
	Stdin io.Reader
	// Stdout, if set, takes the standard output of Run, which is then neither kept nor limited.
	Stdout io.Writer
	// Progress, if set, is shown the standard output of Run as it comes.
	Progress io.Writer
	// Log, likewise, is shown its standard error.
	Log io.Writer
	// Permissions confine the program, on machines where Available is nil. With no
	// permissions it has the user's rights.
	Permissions *Permissions
}

// Process is a running program with all its descendants.
type Process struct {
	supervisor *Supervisor
	group      int
	done       chan struct{}
	err        error // set before done closes
	spent      time.Duration
	measured   atomic.Int64 // the CPU time when it was last measured
	idle       atomic.Bool
	killedFor  atomic.Pointer[error] // why the supervisor killed it, if it did
}

// Start starts a program, which writes to stdout and stderr. When it exits, or
// this process does, its descendants are killed.
func (s *Supervisor) Start(c Command, stdout, stderr io.Writer) (*Process, error) {
	cmd, err := c.withGit().prepare()
	if err != nil {
		return nil, err
	}
	guard, err := startGuard()
	if err != nil {
		return nil, err
	}
	if _, isFile := cmd.Stdin.(*os.File); cmd.Stdin != nil && !isFile {
		cmd.Stdin = io.MultiReader(guard.watching, cmd.Stdin)
	}
	// With pipes of our own, Wait returns when the program does, even if it left
	// a child that holds them open.
	var pipes pipes
	outPipe, outErr := pipes.to(stdout)
	errPipe, errErr := pipes.to(stderr)
	err = errors.Join(outErr, errErr)
	if err == nil {
		cmd.Stdout, cmd.Stderr = outPipe, errPipe
		err = cmd.Start()
	}
	_, _ = outPipe.Close(), errPipe.Close()
	if err != nil {
		guard.dismiss()
		return nil, fmt.Errorf("start %s: %w", c.Path, err)
	}

	p := &Process{supervisor: s, group: cmd.Process.Pid, done: make(chan struct{})}
	guard.watch(p.group)
	s.track(p)
	go func() {
		p.err = cmd.Wait()
		if cause := p.killedFor.Load(); cause != nil && p.err != nil {
			p.err = *cause
		}
		// The kernel's figure leaves out children that were killed along with it.
		p.spent = max(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), time.Duration(p.measured.Load()))
		s.kill(p)
		s.forget(p, p.spent)
		guard.dismiss()
		pipes.finish()
		close(p.done)
	}()
	return p, nil
}

func (c Command) prepare() (*exec.Cmd, error) {
	cmd := &exec.Cmd{Path: c.Path, Args: append([]string{c.Path}, c.Args...)}
	if c.Permissions != nil && Available() == nil {
		if _, err := exec.LookPath(c.Path); err != nil {
			return nil, err
		}
		var err error
		cmd, err = confine(*c.Permissions, cmd.Args)
		if err != nil {
			return nil, fmt.Errorf("confine %s: %w", c.Path, err)
		}
	}
	cmd.Dir, cmd.Stdin = c.Dir, c.Stdin
	cmd.Env = append([]string{}, c.Env...) // nil would inherit ours
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd, nil
}

// Done is closed once the program has ended and all its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. Unless the status was 0, it returns an *exec.ExitError, or
// ErrMemory if the supervisor killed the program to stay within its limit.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the program and its descendants, and waits for that.
func (p *Process) Kill() {
	p.supervisor.kill(p)
	<-p.done
}

// Usage measures the program and its descendants.
func (p *Process) Usage() Usage {
	select {
	case <-p.done:
		return Usage{CPU: p.spent}
	default:
		usage := Measure(p.group)
		usage.CPU = p.recordCPU(usage.CPU)
		return usage
	}
}

// CPU returns the CPU time of the program and its descendants. It is far cheaper than Usage, but may miss a descendant that
// is still running.
func (p *Process) CPU() time.Duration {
	select {
	case <-p.done:
		return p.spent
	default:
		return p.recordCPU(measureCPU(p.group))
	}
}

// recordCPU stores a reading of the CPU time, and returns the highest so far. Processes that end drop out of a reading, but
// their time stays spent.
func (p *Process) recordCPU(cpu time.Duration) time.Duration {
	cpu = max(cpu, time.Duration(p.measured.Load()))
	p.measured.Store(int64(cpu))
	return cpu
}

// Output is the end of what a program wrote.
type Output struct{ Stdout, Stderr []byte }

// Run runs a program to its end. The error is an *exec.ExitError, an ErrLimit,
// ErrOutputCut or the context's, and the output is good in each case.
func (s *Supervisor) Run(ctx context.Context, c Command, limits Limits) (Output, error) {
	stdout, stderr := Tail{Limit: maxOutput}, Tail{Limit: maxOutput}
	p, err := s.Start(c, io.MultiWriter(cmp.Or[io.Writer](c.Stdout, &stdout), cmp.Or(c.Progress, io.Discard)), io.MultiWriter(&stderr, cmp.Or(c.Log, io.Discard)))
	if err != nil {
		return Output{}, err
	}
	err = p.Watch(ctx, limits, p.Done())
	if err != nil {
		p.Kill()
	} else {
		err = p.Wait()
		if max(stdout.written, stderr.written) > maxOutput && !errors.Is(err, ErrLimit) {
			err = fmt.Errorf("%w after %d MiB", ErrOutputCut, maxOutput>>20)
		}
	}
	return Output{stdout.Bytes(), stderr.Bytes()}, err
}

// Tail is a writer that keeps the last Limit bytes.
type Tail struct {
	Limit   int
	kept    []byte
	written int
}

func (t *Tail) Write(data []byte) (int, error) {
	t.kept, t.written = append(t.kept, data...), t.written+len(data)
	if len(t.kept) > 2*t.Limit {
		t.kept = append(t.kept[:0], t.Bytes()...)
	}
	return len(data), nil
}

// Bytes returns what is kept.
func (t *Tail) Bytes() []byte { return t.kept[max(0, len(t.kept)-t.Limit):] }
