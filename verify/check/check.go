// Package check judges a Lean file that claims to prove a theorem of another.
// The goal's file is trusted, as a repository is. The proof's is not.
package check

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// DefaultTimeout is several times what Lean's own limit allows one declaration.
	DefaultTimeout = 2 * time.Minute

	memoryLimit = 8 << 30
	kept        = 64 // headers, and goals
)

// Resolver builds the imports of a file in a project, and returns its setup.
type Resolver func(ctx context.Context, path string, header worker.Header) (worker.Setup, error)

// Checker checks requests. Its methods may run at the same time.
type Checker struct {
	workers *worker.Pool
	resolve Resolver
	timeout time.Duration
	// runAnything switches the inert check off, for tests of the other defences.
	runAnything bool

	goals *lru.Cache[[sha256.Size]byte, []byte] // certificates, since one goal often has many proofs

	mu     sync.Mutex
	setups *lru.Cache[string, func() (worker.Imports, error)]
}

// New returns a checker that gives each request timeout, not counting its
// imports. Outside a project, resolve is nil.
func New(workers *worker.Pool, resolve Resolver, timeout time.Duration) *Checker {
	setups, _ := lru.New[string, func() (worker.Imports, error)](kept) // fails only on a size of zero
	goals, _ := lru.New[[sha256.Size]byte, []byte](kept)
	return &Checker{workers: workers, resolve: resolve, timeout: timeout, goals: goals, setups: setups}
}

// elaboration is the body of check-goal and check-proof.
type elaboration struct {
	Source   worker.Source `json:"source"`
	Theorem  string        `json:"theorem"`
	GoalText string        `json:"goalText"`
	Goal     []byte        `json:"goal"`
	Inert    bool          `json:"inert"`
}

// outcome is their answer: a certificate, or the problem that prevents one.
type outcome struct {
	Certificate []byte `json:"certificate"`
	Problem     string `json:"problem"`
	Limit       bool   `json:"limit"`
}

// Certificates is a request as the judge sees it.
type Certificates struct {
	Imports     worker.Imports
	Goal, Proof []byte
}

// decided carries a verdict that is reached before the judge.
type decided verify.Verdict

func (d decided) Error() string { return d.Reason }

// Check returns the verdict on a request. Whatever is wrong with the proof is a
// verdict; what is wrong with the goal is a usage error.
func (c *Checker) Check(ctx context.Context, request Request) (verify.Verdict, error) {
	left := c.timeout
	certificates, err := c.certify(ctx, request, &left)
	if verdict, ok := errors.AsType[decided](err); ok {
		return verify.Verdict(verdict), nil
	}
	if err != nil {
		return worker.VerdictOf(err)
	}
	ruling, err := c.workers.Judge(ctx, certificates.Imports, worker.Case{Goal: certificates.Goal, Proof: certificates.Proof, Limits: limits(left)})
	return ruling.Verdict, err
}

// Certify elaborates a request's files, and judges nothing.
func (c *Checker) Certify(ctx context.Context, request Request) (Certificates, error) {
	left := c.timeout
	return c.certify(ctx, request, &left)
}

func (c *Checker) certify(ctx context.Context, request Request, left *time.Duration) (Certificates, error) {
	if err := request.validate(); err != nil {
		return Certificates{}, err
	}
	imports, err := c.importsOf(ctx, request.Goal)
	if err != nil {
		return Certificates{}, err
	}
	body := elaboration{Source: imports.Setup.Source(request.Goal.Path, request.Goal.Text), Theorem: request.Theorem}
	goal, err := c.certifyGoal(ctx, imports, body, left)
	if err != nil {
		return Certificates{}, err
	}

	proofImports := imports
	proofImports.Header = worker.ParseHeader(request.Proof.Text)
	for _, wanted := range proofImports.Header.Imports {
		if !slices.ContainsFunc(imports.Header.Imports, func(i worker.Import) bool { return i.Module == wanted.Module }) {
			return Certificates{}, decided{verify.Reject, fmt.Sprintf("the proof imports %.200s, and the goal does not", wanted.Module)}
		}
	}
	body.GoalText, body.Goal, body.Inert = body.Source.Text, goal, !c.runAnything
	body.Source = imports.Setup.Source(request.Proof.Path, request.Proof.Text)
	proof, err := c.elaborate(ctx, worker.Quarantine, proofImports, body, left)
	if failure, ok := errors.AsType[*worker.LeanError](err); ok {
		proof.Problem = failure.Message
	} else if err != nil {
		return Certificates{}, err
	}
	if proof.Problem != "" {
		return Certificates{}, decided{verify.Reject, proof.Problem}
	}
	return Certificates{Imports: imports, Goal: goal, Proof: proof.Certificate}, nil
}

func (c *Checker) certifyGoal(ctx context.Context, imports worker.Imports, body elaboration, left *time.Duration) ([]byte, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", body.Source.Path, body.Theorem, body.Source.Text))
	if certificate, known := c.goals.Get(key); known {
		return certificate, nil
	}
	goal, err := c.elaborate(ctx, worker.Elaborator, imports, body, left)
	if err != nil {
		return nil, err
	}
	if goal.Problem != "" {
		return nil, fault.Usagef("the goal is at fault: %s", goal.Problem)
	}
	c.goals.Add(key, goal.Certificate)
	return goal.Certificate, nil
}

// importsOf resolves a goal's header, once for all requests that have it.
func (c *Checker) importsOf(ctx context.Context, goal File) (worker.Imports, error) {
	header := worker.ParseHeader(goal.Text)
	key := fmt.Sprint(goal.Path, header)
	c.mu.Lock()
	load, known := c.setups.Get(key)
	if !known {
		load = sync.OnceValues(func() (worker.Imports, error) { return c.load(ctx, goal.Path, header) })
		c.setups.Add(key, load)
	}
	c.mu.Unlock()
	imports, err := load()
	if err != nil && fault.StatusOf(err) != fault.Misuse {
		c.setups.Remove(key) // it may go better next time
	}
	return imports, err
}

func (c *Checker) load(ctx context.Context, path string, header worker.Header) (worker.Imports, error) {
	imports := worker.Imports{Header: header}
	var err error
	if c.resolve != nil {
		if imports.Setup, err = c.resolve(ctx, path, header); err != nil {
			return imports, err
		}
	}
	err = c.workers.Warm(ctx, imports)
	if failure, ok := errors.AsType[*worker.LeanError](err); ok {
		return imports, fault.Usagef("the imports of %s do not load (name their Lake project with --repo): %s", path, failure.Message)
	}
	return imports, err
}

// elaborate takes the time that it spends off left.
func (c *Checker) elaborate(ctx context.Context, role worker.Role, imports worker.Imports, body elaboration, left *time.Duration) (outcome, error) {
	w, err := c.workers.Acquire(ctx, role, imports, "")
	if err != nil {
		return outcome{}, err
	}
	defer w.Release()
	op := worker.OpCheckGoal
	if role == worker.Quarantine {
		op = worker.OpCheckProof
	}

	var result outcome
	start := time.Now()
	_, err = w.Call(ctx, op, body, &result, limits(*left))
	*left -= time.Since(start)
	switch {
	case errors.Is(err, sandbox.ErrWallTime):
		err = decided{verify.Undecided, fmt.Sprintf("%s takes more than %v: raise --timeout", body.Source.Path, c.timeout)}
	case err == nil && result.Limit:
		err = decided{verify.Undecided, result.Problem}
	}
	return result, err
}

func limits(left time.Duration) sandbox.Limits {
	return sandbox.Limits{Wall: max(left.Round(time.Millisecond), time.Millisecond), Memory: memoryLimit}
}
