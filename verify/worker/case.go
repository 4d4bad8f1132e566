package worker

import (
	"context"
	"fmt"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// Case is what a judge is asked: whether a certificate proves a goal, or refutes it.
type Case struct {
	Goal  []byte  `json:"goal"`
	Proof []byte  `json:"proof"`
	Given []Given `json:"given,omitempty"`
	// Refuting, unless it is nil, makes the claim the goal's negation. It names the
	// goal's variables, for a counterexample; one named "" is not shown.
	Refuting []string `json:"refuting"`
}

// Given is another goal that the proof may rest on. The judge takes it on trust.
type Given struct {
	Name        string `json:"name"`
	Module      string `json:"module,omitempty"` // of an imported theorem
	Certificate []byte `json:"certificate"`
}

// Ruling is a verdict and, for a refutation, the values at which the kernel found the goal false.
type Ruling struct {
	verify.Verdict
	Counterexample string `json:"counterexample"`
}

// Hear decides a case, as Judge does.
func (p *Pool) Hear(ctx context.Context, imports Imports, c Case) (Ruling, error) {
	return p.hear(ctx, imports, c, judgeLimits)
}

func (p *Pool) hear(ctx context.Context, imports Imports, c Case, limits sandbox.Limits) (ruling Ruling, err error) {
	if size := max(len(c.Goal), len(c.Proof)); size > MaxCertificate {
		reason := fmt.Sprintf("the certificate has %d bytes, and the limit is %d", size, MaxCertificate)
		return Ruling{Verdict: verify.Verdict{Outcome: verify.Undecided, Reason: reason}}, nil
	}
	w, err := p.Acquire(ctx, judge, imports, "")
	if err != nil {
		return Ruling{}, err
	}
	defer w.Release()
	// A nil slice would be JSON's null.
	c.Goal, c.Proof = append([]byte{}, c.Goal...), append([]byte{}, c.Proof...)
	if _, err = w.Call(ctx, "judge", c, &ruling, limits); err != nil {
		ruling = Ruling{}
		ruling.Verdict, err = VerdictOf(err)
	}
	return ruling, err
}
