package sandbox

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// largestPipe is the most that a program can leave unread in a pipe.
const largestPipe = 1 << 20

// pipes carry a program's output to writers.
type pipes struct {
	ends    []*os.File // those that we read
	copying sync.WaitGroup
}

// to returns the end of a new pipe that the program writes to.
func (p *pipes) to(destination io.Writer) (*os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ends = append(p.ends, read)
	p.copying.Go(func() {
		defer read.Close()
		if _, err := io.Copy(destination, read); errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = io.Copy(destination, io.LimitReader(leftovers{read}, largestPipe))
		}
	})
	return write, nil
}

// finish passes on all that a program wrote before it ended. It does not wait for
// the pipes to close, since a child that has left the group may hold them for ever.
func (p *pipes) finish() {
	for _, end := range p.ends {
		_ = end.SetReadDeadline(time.Now()) // it may be closed already
	}
	p.copying.Wait()
}

// leftovers reads what a pipe holds now, and waits for no more.
type leftovers struct{ pipe *os.File }

func (l leftovers) Read(into []byte) (count int, err error) {
	if raw, err := l.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { count, _ = syscall.Read(int(fd), into) }) // the pipe does not block
	}
	if count <= 0 {
		return 0, io.EOF
	}
	return count, nil
}
