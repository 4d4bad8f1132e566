package check

import (
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/verify"
)

// MaxSource is the size, in bytes, of the largest file that is checked.
const MaxSource = 16 << 20

// File is a Lean file.
type File struct{ Path, Text string }

// Request asks whether Proof proves Theorem as Goal states it.
type Request struct {
	Goal, Proof File
	Theorem     string
}

// ReadRequest makes a request of two files.
func ReadRequest(goalPath, proofPath, theorem string) (Request, error) {
	goal, err := readFile(goalPath)
	if err != nil {
		return Request{}, fault.Usagef("read the goal: %w", err)
	}
	proof, err := readFile(proofPath)
	if err != nil {
		return Request{}, fault.Usagef("read the proof: %w", err)
	}
	return Request{Goal: goal, Proof: proof, Theorem: theorem}, nil
}

// readFile reads a Lean file, but no more of it than validate needs to see that it is too large.
func readFile(path string) (File, error) {
	text, err := fsutil.ReadAtMost(path, MaxSource+1)
	return File{Path: path, Text: string(text)}, err
}

func (r Request) validate() error {
	for _, file := range []File{r.Goal, r.Proof} {
		if len(file.Text) > MaxSource {
			return fault.Usagef("%s is larger than the limit of %d MB", file.Path, MaxSource>>20)
		}
	}
	switch {
	case r.Theorem == "":
		return fault.Usagef("no theorem is named")
	case !utf8.ValidString(r.Goal.Text):
		return fault.Usagef("%s is not UTF-8, which Lean requires: save it as that", r.Goal.Path)
	case !utf8.ValidString(r.Proof.Text):
		return earlyVerdict{verify.Reject, r.Proof.Path + " is not UTF-8, which Lean requires"}
	}
	return nil
}
