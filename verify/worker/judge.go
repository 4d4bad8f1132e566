package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// MaxCertificate is the size, in bytes, of the largest certificate that is judged.
const MaxCertificate = 16 << 20

// judgeLimits bound one replay. The kernel's own limits miss big numbers and shared universe levels.
var judgeLimits = sandbox.Limits{CPU: time.Minute, Wall: 10 * time.Minute, Memory: 4 << 30}

// Case is what a judge is asked: whether a certificate proves a goal, or refutes it.
type Case struct {
	Goal  []byte  `json:"goal"`
	Proof []byte  `json:"proof"`
	Given []Given `json:"given,omitempty"`
	// Refuting, unless it is nil, makes the claim the goal's negation. It names the
	// goal's variables, for a counterexample; one named "" is not shown.
	Refuting []string `json:"refuting"`
	// Foreign marks a certificate that no elaborator of this node has made.
	Foreign bool `json:"foreign"`
	// Recall lets the judge pass what it has checked in another such case, and take
	// the lemmas among that without their proofs.
	Recall bool `json:"recall"`
	// Spared says that the elaborator left the kernel's work to the judge. The judge then keeps to Lean's default limits, so
	// that what it accepts also builds.
	Spared bool `json:"spared"`
	// OwnTypes says that the proof's author may have declared types, as in a file but not in a tactic block.
	OwnTypes bool `json:"-"`
	// Limits, if set, replace those of a replay in the mesh.
	Limits sandbox.Limits `json:"-"`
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
	// NeedsSource says that a foreign certificate is undecided for what it declares.
	NeedsSource bool `json:"needsSource"`
}

// Judge replays a proof's certificate against a goal's, which must come from an
// Elaborator of this node. A limit or a crash gives Undecided. An error is the
// context's, or means that no judge could start.
func (p *Pool) Judge(ctx context.Context, imports Imports, c Case) (ruling Ruling, err error) {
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
	request := struct {
		Case
		Flawed bool `json:"flawed"`
	}{c, c.OwnTypes && p.config.Toolchain.KernelFaults() == toolchain.TypeFaults}
	_, err = w.Call(ctx, opJudge, request, &ruling, cmp.Or(c.Limits, judgeLimits))
	if err != nil {
		ruling = Ruling{}
		ruling.Verdict, err = VerdictOf(err)
	}
	return ruling, err
}

// VerdictOf turns the error of a Call that hit a limit or lost its worker into
// Undecided. It returns any other error as it is.
func VerdictOf(err error) (verify.Verdict, error) {
	if CutShort(err) {
		return verify.Verdict{Outcome: verify.Undecided, Reason: err.Error()}, nil
	}
	return verify.Verdict{}, err
}

// Stale reports whether an objection to a proof may be the worker's fault. Lean shares the
// lemmas that it derives on demand among all proofs in a process, and has been seen to lose one.
func Stale(objection string) bool { return strings.Contains(objection, "(kernel) unknown constant") }

// CutShort reports whether a request hit a limit or lost its worker.
func CutShort(err error) bool { return errors.Is(err, sandbox.ErrLimit) || errors.Is(err, ErrDied) }
