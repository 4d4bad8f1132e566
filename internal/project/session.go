package project

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// ErrBudget is what a Session returns once its CPU time is spent.
var ErrBudget = errors.New("the budget ran out")

// Session is a goal held open in Lean. States are named by their paths, so a search may visit
// them in any order, and a worker that was killed finds them again. Nothing checks that its
// tactics are inert, so text from outside qedmesh must go to the Hole's own methods instead.
type Session interface {
	// Ask puts a question about the state at a path, and decodes the reply into
	// answer. If Lean cannot tell, answer stays as it was.
	Ask(ctx context.Context, at Path, question Question, answer any) error
	// Examples returns the finished proofs to learn from. That is not paid from the budget.
	Examples(ctx context.Context) (Examples, error)
	// Try runs a tactic on the state at a path.
	Try(ctx context.Context, at Path, trial Trial) (Outcome, error)
	// Place elaborates a whole proof in the hole, mends its style, and has it judged.
	Place(ctx context.Context, source string) (Placed, error)
	// PlaceUntried is Place for a proof with steps that were never tried. It has the time
	// of one trial, and pays for that from the budget if it fails.
	PlaceUntried(ctx context.Context, source string) (Placed, error)
	// SelfCheck reports whether a tiny theorem is proved in the file's imports. That is not paid from the budget.
	SelfCheck(ctx context.Context, check SelfCheck) (bool, error)
	// Allow sets what is left of the budget, to explain a search that has ended.
	Allow(more time.Duration)
	// ImportFor returns the module of a package of the project's that has a well-known tactic, or else "".
	ImportFor(tactic string) string
	// Charge takes work that was done in Go out of the budget. It returns ErrBudget if nothing is left.
	Charge(spent time.Duration) error
	// Close gives back the worker, and returns the CPU time that went on the search and on getting to the hole.
	Close() (spent, reach time.Duration)
}

// Question is one that Lean's Search.answer knows.
type Question string

// These two have a worker index its imports, which at the root is not paid from the budget.
const (
	AskState Question = "describe"
	AskIndex Question = "index"
)

// SelfCheck is a tiny theorem, which shows whether the tactics and lemmas of its proof work.
type SelfCheck struct {
	Statement string // all that stands between the theorem's name and its `:=`
	Proof     string // a tactic block
}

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
	// NeedsAxioms holds the lemmas in it, as source would write them, that rest on an axiom which is not allowed.
	NeedsAxioms []string `json:"needsAxioms"`
	Warns       bool     `json:"warns"`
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
	Used   string `json:"used"`
	IsGoal bool   `json:"-"` // the declaration is a goal, which could serve this one as a lemma
	Proved bool   `json:"-"` // and it may, as the mesh has proved it
}

// Task names the declaration as a goal.
func (r Reliance) Task() crdt.Task { return crdt.Task(r.Module + ":" + r.Declaration) }

// Placed is how a proof fared in its place.
type Placed struct {
	node.Result        // unless there is an objection
	Objection   string // why the proof cannot be kept
	Warns       bool   // a warning could not be mended
}
