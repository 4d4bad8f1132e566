// Package prover owns the lanes that look for proofs. The tactic lane decides
// here what to try and in which order; Lean only runs what it is asked to.
package prover

import (
	"context"
	"errors"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// ErrBudget is what a Hole returns once the attempt's CPU time is spent.
var ErrBudget = errors.New("the budget ran out")

// Hole is a goal held open in Lean. States are named by their paths, so a search
// may visit them in any order, and a worker that was killed finds them again.
type Hole interface {
	// Ask puts a question about the state at a path, and decodes the reply into
	// answer. If Lean cannot tell, answer stays as it was.
	Ask(ctx context.Context, at Path, question Question, answer any) error
	// Try runs a tactic on the state at a path.
	Try(ctx context.Context, at Path, trial Trial) (Outcome, error)
	// Place elaborates a whole proof in the hole, and mends its style.
	Place(ctx context.Context, source string) (Review, error)
	// Venture is Place for a proof with steps that were never tried. It has the time
	// of one trial, and pays for that from the budget if it fails.
	Venture(ctx context.Context, source string) (Review, error)
	// SelfCheck reports whether a move proves its tiny theorem in the file's imports. That is not paid from the budget.
	SelfCheck(ctx context.Context, move mathlib.Move) (bool, error)
}

// Question is one that Lean's Search.answer knows.
type Question string

const (
	askState               Question = "describe"
	askTerms               Question = "terms"
	askArithmetic          Question = "arithmetic"
	askIndex               Question = "index"
	askPremises            Question = "premises"
	askPrecedents          Question = "precedents"
	askSmallCounterexample Question = "small counterexample"
	askCounterexample      Question = "counterexample"
)

// Indexes reports whether a process indexes its imports the first time that it is
// asked the question. At the root that is part of reaching the hole.
func (q Question) Indexes() bool { return q == askState || q == askIndex }

// Path leads from a hole to one of the states below it.
type Path []Step

// Step is a tactic, and which of the subgoals that it leaves to go on with.
type Step struct {
	Tactic  string `json:"tactic"`
	Subgoal int    `json:"subgoal"`
}

// Heartbeats is Lean's measure of work, in the unit of maxHeartbeats. Unlike
// time, it is the same on every machine.
type Heartbeats int

// Trial is a tactic block to run.
type Trial struct {
	Tactic string
	Limit  Heartbeats
	// Tidying marks work on a proof that is found, which goes on past the budget.
	Tidying bool
}

// Status is how a tactic ended.
type Status string

// The statuses of a tactic.
const (
	Closed   Status = "closed"
	Advanced Status = "advanced" // it left subgoals
	Failed   Status = "failed"
	Limited  Status = "limited" // it ran out of heartbeats
	Runaway  Status = "runaway" // it heeded no limit, and had to be stopped
	Unknown  Status = "unknown" // the file's imports do not offer it
)

// Outcome is what one tactic did.
type Outcome struct {
	Status     Status     `json:"status"`
	Heartbeats Heartbeats `json:"heartbeats"`
	Subgoals   []Subgoal  `json:"subgoals"`
	// Uses holds the full name of each constant in a closing tactic's proof.
	Uses      []string   `json:"uses"`
	Reliances []Reliance `json:"reliances"`
	Warns     bool       `json:"warns"`
}

// Subgoal is a goal that a tactic left.
type Subgoal struct {
	// Fingerprint is equal for goals that differ in nothing, not even a local's name.
	Fingerprint uint32 `json:"fingerprint"`
	Size        int    `json:"size"` // in written terms
	Tag         string `json:"tag"`  // the last part of its case's name
}

// Reliance is a declaration with a hole, on which a tactic's proof rests.
type Reliance struct {
	Module      string `json:"module"`
	Declaration string `json:"declaration"`
	// Used is the lemma that leads to it, as source would write that.
	Used string `json:"used"`
	// Proved is set by a Hole that may lean on the declaration, as the mesh has proved it.
	Proved bool `json:"-"`
}

// Review is how a proof fared in its place.
type Review struct {
	// Objection says why the proof cannot be kept.
	Objection string
	// Source is the proof, with its style mended.
	Source string
	// Warns is set if a warning could not be mended.
	Warns bool
}
