package sandbox

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// guardScript reads a group's number and waits for a second line. If its input
// ends first, then we have died, and it kills the group.
const guardScript = `read -r group && { read -r dismissed || kill -s KILL -- "-$group"; }`

// A guard is a shell that outlives our kill -9 just long enough to clean up. It
// is in a group of its own, so neither Ctrl-C nor Suspend reaches it.
type guard struct {
	cmd   *exec.Cmd
	input io.WriteCloser
	armed bool
	// watching holds back a program's input, so that one which we leave unguarded by dying as it starts has no work.
	watching gate
}

// A gate is an empty input that ends when it is closed.
type gate chan struct{}

func (g gate) Read([]byte) (int, error) {
	<-g
	return 0, io.EOF
}

func startGuard() (*guard, error) {
	cmd := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"qedmesh-guard", "-c", guardScript}, Dir: "/", Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a guard process: %w", err)
	}
	return &guard{cmd: cmd, input: input, watching: make(gate)}, nil
}

func (g *guard) watch(group int) {
	_, err := fmt.Fprintln(g.input, group)
	g.armed = err == nil
	close(g.watching)
}

func (g *guard) dismiss() {
	if g.armed {
		_, _ = fmt.Fprintln(g.input)
	}
	_ = g.input.Close()
	_ = g.cmd.Wait()
}
