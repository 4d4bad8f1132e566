package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const helperVariable = "SANDBOX_TEST_HELPER"

// TestMain lets the test binary stand in for a confined program, or for a node.
func TestMain(m *testing.M) {
	if role := os.Getenv(helperVariable); role != "" {
		if err := playHelper(role, os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// systemRoles are the helper's roles that only one system has.
var systemRoles = map[string]func(args []string) error{}

func playHelper(role string, args []string) error {
	if play, found := systemRoles[role]; found {
		return play(args)
	}
	switch role {
	case "dial":
		connection, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = connection.Write([]byte("hello"))
		}
		return err
	case "pair":
		kind, _ := strconv.Atoi(args[0])
		_, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
		return err
	case "open":
		flags, _ := strconv.Atoi(args[1])
		_, err := syscall.Open(args[0], flags, 0)
		return err
	case "leave-group":
		return syscall.Setpgid(0, 0)
	case "grow":
		block := make([]byte, 200<<20)
		for i := 0; i < len(block); i += os.Getpagesize() {
			block[i] = 1
		}
		fmt.Println("grown")
		defer runtime.KeepAlive(block)
	case "node":
		var supervisor Supervisor
		ready, output := io.Pipe()
		if _, err := supervisor.Start(shell(holdPipe+"; echo; wait", args[0]), output, io.Discard); err != nil {
			return err
		}
		_, _ = ready.Read(make([]byte, 1))
		if args[1] == "suspended" {
			supervisor.Suspend()
		}
		fmt.Println("started")
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// holdPipe keeps the named pipe $0 open in the shell and in a child of it.
const holdPipe = `exec 3>"$0"; sleep 600 & :`

func shell(script string, args ...string) Command {
	return Command{Path: "/bin/sh", Args: append([]string{"-c", script}, args...), Env: []string{"PATH=/usr/bin:/bin"}}
}

// helper runs until the test ends, unless its role has an end.
func helper(t *testing.T, role string, args ...string) Command {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	stdin, open, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = stdin.Close(), open.Close() })
	return Command{Path: self, Args: args, Env: []string{helperVariable + "=" + role}, Stdin: stdin}
}

// namedPipe returns a path, and a channel that closes once the path has been
// opened for writing, and all who hold it are gone.
func namedPipe(t *testing.T) (string, <-chan struct{}) {
	t.Helper()
	path := t.TempDir() + "/pipe"
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_, _ = os.ReadFile(path)
	}()
	return path, gone
}

// startAndAwaitLine returns once the program has printed.
func startAndAwaitLine(t *testing.T, s *Supervisor, c Command) *Process {
	t.Helper()
	lines, stdout, err := os.Pipe()
	require.NoError(t, err)
	p, err := s.Start(c, stdout, os.Stderr)
	require.NoError(t, err)
	t.Cleanup(func() { p.Kill(); _, _ = lines.Close(), stdout.Close() })
	_, err = lines.Read(make([]byte, 64))
	require.NoError(t, err)
	return p
}
