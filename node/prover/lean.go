// Package prover owns the lanes that look for proofs. The tactic lane decides
// here what to try and in which order; Lean only runs what it is asked to.
package prover

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrBudget is what a Hole returns once the attempt's CPU time is spent.
var ErrBudget = errors.New("the budget ran out")

// Hole is a goal held open in Lean. States are named by their paths, so a search
// may visit them in any order, and a worker that was killed finds them again.
type Hole interface {
	// Describe says what the state at a path offers to work with.
	Describe(ctx context.Context, at Path) (State, error)
	// Try runs each tactic on the state at a path, and stops after the first
	// that closes it.
	Try(ctx context.Context, at Path, tactics []string) ([]Outcome, error)
	// Place elaborates a whole proof in the hole.
	Place(ctx context.Context, source string) (Review, error)
}

// Path leads from a hole to one of the states below it.
type Path []Step

func (p Path) key() string {
	var key strings.Builder
	for _, step := range p {
		fmt.Fprintf(&key, "%s\x00%d\x00", step.Tactic, step.Subgoal)
	}
	return key.String()
}

// Step is a tactic, and which of the subgoals that it leaves to go on with.
type Step struct {
	Tactic  string `json:"tactic"`
	Subgoal int    `json:"subgoal"`
}

// Status is how a tactic ended.
type Status string

// The statuses of a tactic.
const (
	Closed   Status = "closed"
	Advanced Status = "advanced" // it left subgoals
	Failed   Status = "failed"   // or hit a limit
	Leans    Status = "leans"    // it used a theorem that is itself open
	Unknown  Status = "unknown"  // the file's imports do not offer it
)

// Outcome is what one tactic did.
type Outcome struct {
	Status Status `json:"status"`
	// Subgoals holds a fingerprint of each goal left. Equal goals have equal ones.
	Subgoals []uint32 `json:"subgoals"`
	// Detail is the open theorem for Leans, and else what the tactic printed.
	Detail string `json:"detail"`
}

// State describes one goal. Every name is as source would write it there.
type State struct {
	Head        string       `json:"head"`    // the target's head constant
	Binders     []string     `json:"binders"` // what intro would bring in
	Names       []string     `json:"names"`   // those already taken
	Variables   []Variable   `json:"variables"`
	Definitions []Definition `json:"definitions"`
	Moduli      []int        `json:"moduli"`  // the numerals m of `_ % m` and `m ∣ _`
	Library     int          `json:"library"` // how many constants the file imports
}

// Variable is a local of an inductive type that the goal mentions.
type Variable struct {
	Name string `json:"name"`
	Type string `json:"type"` // its head constant
	// Induction is empty for a type that is not recursive.
	Induction []Alternative `json:"induction"`
	Cases     []Alternative `json:"cases"`
}

// Alternative is one arm of an induction or a case split.
type Alternative struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// Field is what an alternative binds.
type Field struct {
	Name       string `json:"name"`
	Smaller    bool   `json:"smaller"`    // it has the variable's own type
	Hypothesis bool   `json:"hypothesis"` // it is an induction hypothesis
}

// Definition is one that the goal rests on, from outside Lean's own library.
type Definition struct {
	Name      string `json:"name"`
	Direct    bool   `json:"direct"` // the goal itself mentions it
	Recursive bool   `json:"recursive"`
	// Abstract marks one whose recursion is stated by lemmas, and not by its body.
	Abstract bool `json:"abstract"`
	// Lemmas are the theorems that take one of its calls in the goal a step down.
	Lemmas []Lemma `json:"lemmas"`
}

// Lemma is an equation, which may have side conditions.
type Lemma struct {
	Name        string `json:"name"`
	Conditional bool   `json:"conditional"`
}

// Review is how a proof fared in its place.
type Review struct {
	// Objection says why the proof cannot be kept; a warning in it is reason enough.
	Objection string
	// Unused names the hypotheses that Lean warns of once the proof is in.
	Unused []string
}
