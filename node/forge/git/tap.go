package git

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// tapPacks returns a variable that has git copy each pack to sink as it arrives.
// Call stop once git has exited. The pipe has a name because helpers that stand
// between one git and the next may close a descriptor, and reuse its number.
func tapPacks(sink io.Writer) (variable string, stop func(), err error) {
	dir, err := os.MkdirTemp("", "qedmesh-packs-")
	if err != nil {
		return "", nil, err
	}
	path := filepath.Join(dir, "pipe")
	if err = syscall.Mkfifo(path, 0o600); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	// While we can write too, the reader neither waits to open nor sees the end.
	held, err := os.OpenFile(path, os.O_RDWR, 0)
	stop = func() { _, _ = held.Close(), os.RemoveAll(dir) }
	var packs *os.File
	if err == nil {
		packs, err = os.Open(path)
	}
	if err != nil {
		stop()
		return "", nil, err
	}
	go func() {
		_, _ = io.Copy(sink, packs)
		_ = packs.Close()
	}()
	return "GIT_TRACE_PACKFILE=" + path, stop, nil
}
