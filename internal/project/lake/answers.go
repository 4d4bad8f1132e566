package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// maxSetup is the size in bytes of the largest setup that is read. Mathlib's has about 6 million.
const maxSetup = 128 << 20

// askSetups runs a command that prints so many setups, and returns them if it succeeds.
func (r *runner) askSetups(ctx context.Context, call invocation, count int) ([]worker.Setup, outcome, error) {
	var reader *setupReader
	call.dir, call.stdout = r.root.Lake, func() io.Writer {
		reader = &setupReader{wanted: count, limit: maxSetup}
		return reader
	}
	said, err := r.invoke(ctx, call)
	if err != nil || !said.ok {
		return nil, said, err
	}
	answers, err := reader.answers()
	return answers, said, err
}

// setupReader decodes Lake's output a line at a time, so that a batch of large setups
// is never all in memory. The answers come last: a lakefile.lean may print before them.
type setupReader struct {
	wanted, limit int

	line    []byte
	tooLong bool
	setups  []worker.Setup // the unbroken run of them that ends the output so far
	broken  error          // what was wrong with the line before that run
}

func (r *setupReader) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		r.tooLong = r.tooLong || len(r.line)+len(piece) > r.limit
		if !r.tooLong {
			r.line = append(r.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			r.endLine()
		}
	}
	return len(data), nil
}

func (r *setupReader) endLine() {
	var next worker.Setup
	err := fmt.Errorf("%w: a setup has more than %d MiB", sandbox.ErrOutputCut, r.limit>>20)
	if !r.tooLong {
		err = json.Unmarshal(r.line, &next)
	}
	if err != nil {
		r.setups, r.broken = nil, err
	} else {
		r.setups = append(r.setups[max(0, len(r.setups)+1-r.wanted):], next)
	}
	r.line, r.tooLong = r.line[:0], false
}

func (r *setupReader) answers() ([]worker.Setup, error) {
	switch {
	case len(r.line) > 0 || r.tooLong:
		return nil, fmt.Errorf("read lake's setups: %w in the middle of a line", sandbox.ErrOutputCut)
	case len(r.setups) == r.wanted:
		return r.setups, nil
	case r.broken != nil:
		return nil, fmt.Errorf("read lake's setups: %w", r.broken)
	default:
		return nil, fmt.Errorf("lake answered for %d of %d files", len(r.setups), r.wanted)
	}
}
