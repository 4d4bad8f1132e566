package git

import (
	"io"
	"os"
	"time"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
)

const (
	// drainEvery bounds how far a download can get past a cap.
	drainEvery = 50 * time.Millisecond
	// emptyAbove bounds the tap's file. It is large, since what git writes just as the file is emptied goes uncounted.
	emptyAbove = 64 << 20
)

// tapPacks returns a variable that has git copy each pack to sink as it arrives. Call stop once git has exited.
// It uses a file: helpers between one git and the next may close a descriptor, and a git that
// outlives us would wait for ever to open a named pipe.
func tapPacks(sink io.Writer) (variable string, stop func(), err error) {
	packs, err := os.CreateTemp("", "qedmesh-packs-")
	if err != nil {
		return "", nil, err
	}
	var size int64
	stopDraining := downloads.Poll(drainEvery, func() {
		copied, _ := io.Copy(sink, packs)
		size += copied
		if size > emptyAbove && packs.Truncate(0) == nil { // git appends, so it follows
			size, _ = packs.Seek(0, io.SeekStart)
		}
	})
	return "GIT_TRACE_PACKFILE=" + packs.Name(), func() {
		stopDraining()
		_, _ = packs.Close(), os.Remove(packs.Name())
	}, nil
}
