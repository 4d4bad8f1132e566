// Package check judges a Lean file that claims to prove a theorem of another.
// The goal's file is trusted, as a repository is. The proof's is not.
package check

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// DefaultTimeout is several times what Lean's own limit allows one declaration.
	DefaultTimeout = 2 * time.Minute

	cacheSize = 64 // headers, and goals
)

// Resolver builds the imports of a file in a project, and returns its setup.
type Resolver func(ctx context.Context, path string, header worker.Header) (worker.Setup, error)

// Checker checks requests. Its methods may run at the same time.
type Checker struct {
	workers *worker.Pool
	resolve Resolver
	timeout time.Duration
	axioms  []string
	// runAnything switches the inert check off, for tests of the other defences.
	runAnything bool

	goals *lru.Cache[[sha256.Size]byte, certifiedGoal] // since one goal often has many proofs
	// A goal is less work than its proof, and each further elaborator has to read
	// the preamble for itself. So only half of the cores work on goals.
	goalSlots chan struct{}

	mu     sync.Mutex
	setups *lru.Cache[string, func() (worker.Imports, error)]
}

// New returns a checker that gives each request timeout, not counting its
// imports. Outside a project, resolve is nil. Proofs may rest on the given axioms of a goal's file or its imports.
func New(workers *worker.Pool, resolve Resolver, timeout time.Duration, axioms ...string) *Checker {
	setups, _ := lru.New[string, func() (worker.Imports, error)](cacheSize) // fails only on a size of zero
	goals, _ := lru.New[[sha256.Size]byte, certifiedGoal](cacheSize)
	return &Checker{
		workers: workers, resolve: resolve, timeout: timeout, axioms: axioms, goals: goals, setups: setups,
		goalSlots: make(chan struct{}, (runtime.GOMAXPROCS(0)+1)/2),
	}
}

// earlyVerdict carries a verdict that is reached before the judge.
type earlyVerdict verify.Verdict

func (d earlyVerdict) Error() string { return d.Reason }

// Check returns the verdict on a request. Whatever is wrong with the proof is a
// verdict; what is wrong with the goal is a usage error.
func (c *Checker) Check(ctx context.Context, request Request) (verdict verify.Verdict, err error) {
	err = c.elaborate(ctx, request, func(e *elaboration) (err error) {
		verdict, err = c.judge(ctx, e)
		return err
	})
	if early, ok := errors.AsType[earlyVerdict](err); ok {
		return verify.Verdict(early), nil
	} else if err != nil {
		return worker.VerdictOf(err)
	}
	return verdict, nil
}

// judge has the judge check the proof's certificate. It first sends one without the proofs of lemmas accepted before. This
// judge may not remember those, so a rejection is retried with the whole certificate.
func (c *Checker) judge(ctx context.Context, e *elaboration) (verify.Verdict, error) {
	var ruling worker.Ruling
	var offered []byte
	offer := func(abridged bool) error {
		proof, err := e.export(ctx, abridged)
		if err == nil && (abridged || !bytes.Equal(proof, offered)) {
			offered = proof
			ruling, err = c.workers.Judge(ctx, e.imports, worker.Case{Goal: e.goal, Proof: proof, Recall: true, OwnTypes: true, Limits: e.clock.limits()})
		}
		return err
	}
	err := offer(true)
	if ruling.Outcome == verify.Reject {
		err = offer(false)
	}
	if ruling.Outcome == verify.Accept {
		e.noteAccepted(ctx)
	}
	return ruling.Verdict, err
}

// Certificates is a request as the judge sees it.
type Certificates struct {
	Imports     worker.Imports
	Goal, Proof []byte
}

// Certify elaborates a request's files and judges nothing, for those who test or time the judge alone.
func (c *Checker) Certify(ctx context.Context, request Request) (certificates Certificates, err error) {
	err = c.elaborate(ctx, request, func(e *elaboration) error {
		proof, err := e.export(ctx, false)
		certificates = Certificates{Imports: e.imports, Goal: e.goal, Proof: proof}
		return err
	})
	return certificates, err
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
	imports := worker.Imports{Header: header, Axioms: c.axioms}
	var err error
	if c.resolve != nil {
		imports.Setup, err = c.resolve(ctx, path, header)
		if err != nil {
			return imports, err
		}
	}
	err = c.workers.Warm(ctx, imports)
	if failure, ok := errors.AsType[*worker.LeanError](err); ok {
		return imports, fault.Usagef("the imports of %s do not load (name their Lake project with --repo): %s", path, failure.Message)
	}
	return imports, err
}
