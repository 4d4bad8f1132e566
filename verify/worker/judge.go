package worker

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// MaxCertificate is the size, in bytes, of the largest certificate that is judged.
const MaxCertificate = 16 << 20

// judgeLimits bound one replay. The kernel's own limits miss big numbers and
// shared universe levels.
var judgeLimits = sandbox.Limits{CPU: time.Minute, Wall: 10 * time.Minute, Memory: 4 << 30}

// Judge replays a proof's certificate against a goal's, which must come from an
// Elaborator of this node. A limit or a crash gives Undecided. An error is the
// context's, or means that no judge could start.
func (p *Pool) Judge(ctx context.Context, imports Imports, goal, proof []byte) (verify.Verdict, error) {
	return p.JudgeWithin(ctx, imports, goal, proof, judgeLimits)
}

// JudgeWithin is Judge with limits of the caller's.
func (p *Pool) JudgeWithin(ctx context.Context, imports Imports, goal, proof []byte, limits sandbox.Limits) (verify.Verdict, error) {
	ruling, err := p.hear(ctx, imports, Case{Goal: goal, Proof: proof}, limits)
	return ruling.Verdict, err
}

// VerdictOf turns the error of a Call that hit a limit or lost its worker into
// Undecided. It returns any other error as it is.
func VerdictOf(err error) (verify.Verdict, error) {
	if errors.Is(err, sandbox.ErrLimit) || errors.Is(err, ErrDied) {
		return verify.Verdict{Outcome: verify.Undecided, Reason: err.Error()}, nil
	}
	return verify.Verdict{}, err
}
