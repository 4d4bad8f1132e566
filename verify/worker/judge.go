package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// MaxCertificate is the size, in bytes, of the largest certificate that is judged.
const MaxCertificate = 16 << 20

// judgeLimits bound one replay. The kernel's own limits miss big numbers and
// shared universe levels.
var judgeLimits = sandbox.Limits{CPU: time.Minute, Wall: 10 * time.Minute, Memory: 4 << 30}

type judgeRequest struct {
	Goal  []byte `json:"goal"`
	Proof []byte `json:"proof"`
}

// Judge replays a proof's certificate against a goal's, which must come from an
// Elaborator of this node. A limit or a crash gives Undecided. An error is the
// context's, or means that no judge could start.
func (p *Pool) Judge(ctx context.Context, imports Imports, goal, proof []byte) (verify.Verdict, error) {
	return p.JudgeWithin(ctx, imports, goal, proof, judgeLimits)
}

// JudgeWithin is Judge with limits of the caller's.
func (p *Pool) JudgeWithin(ctx context.Context, imports Imports, goal, proof []byte, limits sandbox.Limits) (verify.Verdict, error) {
	if size := max(len(goal), len(proof)); size > MaxCertificate {
		reason := fmt.Sprintf("the certificate has %d bytes, and the limit is %d", size, MaxCertificate)
		return verify.Verdict{Outcome: verify.Undecided, Reason: reason}, nil
	}
	w, err := p.Acquire(ctx, judge, imports, "")
	if err != nil {
		return verify.Verdict{}, err
	}
	defer w.Release()
	var verdict verify.Verdict
	// A nil slice would be JSON's null.
	request := judgeRequest{Goal: append([]byte{}, goal...), Proof: append([]byte{}, proof...)}
	if _, err = w.Call(ctx, "judge", request, &verdict, limits); err != nil {
		return VerdictOf(err)
	}
	return verdict, nil
}

// VerdictOf turns the error of a Call that hit a limit or lost its worker into
// Undecided. It returns any other error as it is.
func VerdictOf(err error) (verify.Verdict, error) {
	if errors.Is(err, sandbox.ErrLimit) || errors.Is(err, ErrDied) {
		return verify.Verdict{Outcome: verify.Undecided, Reason: err.Error()}, nil
	}
	return verify.Verdict{}, err
}
