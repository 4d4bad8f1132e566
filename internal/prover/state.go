package prover

import (
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// The questions that the prover asks of a state, beside project.AskState.
const (
	askTerms          project.Question = "terms"
	askArithmetic     project.Question = "arithmetic"
	askPremises       project.Question = "premises"
	askSituation      project.Question = "situation"
	askLoop           project.Question = "loop"
	askHelpers        project.Question = "helpers"
	askTheory         project.Question = "theory"
	askDenied         project.Question = "denied statement"
	askFirstStatement project.Question = "first statement"
	askNextStatement  project.Question = "next statement" // with only the code that is new
)

// State describes one goal. Every name is as source would write it there.
type State struct {
	Head    string `json:"head"`    // the target's head constant; none for ∀ and →
	Carrier string `json:"carrier"` // the head of the type that an equation or inequality is in
	// Binders is what intro would bring in, even if it has to unfold the target.
	Binders []string `json:"binders"`
	// Arguments is what funext would, if the target equates functions.
	Arguments []string `json:"arguments"`
	Names     []string `json:"names"` // those already taken
	// Unnamed holds the names made up for inaccessible locals. A move that uses
	// one is given a rename_i.
	Unnamed     []string     `json:"unnamed"`
	Variables   []Variable   `json:"variables"`
	Hypotheses  []Hypothesis `json:"hypotheses"`
	Definitions []Definition `json:"definitions"` // the project's
	External    []Definition `json:"stock"`       // those of Lean and of packages that may be unfolded
	// Recursions are the packages' functions that have a recursion, such as Finset.sum.
	Recursions []Definition `json:"recursions"`
	// Operations are the class methods whose instances are the project's.
	Operations   []string `json:"operations"`
	Symbols      []string `json:"symbols"`      // the libraries' constants in the goal, by their full names
	Laws         []string `json:"laws"`         // the fields that are proofs, of the project's classes that it assumes
	Predicates   []string `json:"predicates"`   // the project's inductive ones
	Operator     string   `json:"operator"`     // the head of both sides of the target, if they share it
	Constructors int      `json:"constructors"` // of the proposition that the target unfolds to
	Arithmetic   bool     `json:"arithmetic"`   // the goal compares natural numbers or integers
	Ground       bool     `json:"ground"`       // the target mentions no local
	Branches     bool     `json:"branches"`     // the target holds an `if` or a `match`
	Extensional  bool     `json:"extensional"`  // the target equates things with an ext lemma
	Mathlib      bool     `json:"mathlib"`      // the file imports some of that
}

// needsIntro reports whether the target is a ∀ or an implication as it stands.
// Whatever works on that works as well after intro.
func (s State) needsIntro() bool { return s.Head == "" && len(s.Binders) > 0 }

// Variable is a local of an inductive type that the goal mentions, or a derivation.
type Variable struct {
	Name string `json:"name"`
	Type string `json:"type"` // its head constant
	// Induction is empty for a type that is not recursive.
	Induction []Alternative `json:"induction"`
	// Cases is empty for a type whose fields proofs keep away from, such as ℝ.
	Cases     []Alternative `json:"cases"`
	Proof     bool          `json:"proof"`
	InTarget  bool          `json:"inTarget"`
	Written   bool          `json:"written"`   // the goal shows it, and not only in a type
	Drives    int           `json:"drives"`    // how many calls match or recurse on it
	Others    []string      `json:"others"`    // what an induction on it could generalize, but for
	Functions []string      `json:"functions"` // these
	// Eliminator is what follows `using` in an induction on a mutual, nested or quotient type. It generalizes all of those.
	Eliminator string `json:"eliminator"`
	// FixedIndices are those of its type that are no variables.
	FixedIndices []string `json:"fixedIndices"`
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

// Hypothesis is a local proof.
type Hypothesis struct {
	Name       string `json:"name"`
	Head       string `json:"head"` // of its conclusion
	Quantified bool   `json:"quantified"`
	// Inductive counts its constructors, if it unfolds to a proposition that has them.
	Inductive   *int `json:"inductive"`
	Substitutes bool `json:"substitutes"` // it equates a local with a term
	Branches    bool `json:"branches"`
}

// Definition is one that the goal rests on.
type Definition struct {
	Name      string `json:"name"`
	Direct    bool   `json:"direct"` // the goal itself mentions it
	Recursive bool   `json:"recursive"`
	// Abstract marks one whose recursion is stated by lemmas, and not by its body.
	Abstract bool `json:"abstract"`
	// Subject marks one of a library's after which the goal's declaration is named.
	Subject bool `json:"subject"`
	// Lemmas are the theorems that take one of its calls in the goal a step down.
	Lemmas []Lemma `json:"lemmas"`
}

// Lemma is an equation, which may have side conditions.
type Lemma struct {
	Name        string `json:"name"`
	Conditional bool   `json:"conditional"`
}

// namer hands out names that shadow nothing.
type namer map[string]bool

func newNamer(taken []string) namer {
	names := namer{}
	for _, name := range taken {
		names[name] = true
	}
	return names
}

func (n namer) fresh(wanted string) string {
	name := wanted
	for i := 1; n[name]; i++ {
		name = withSuffix(wanted, strconv.Itoa(i))
	}
	n[name] = true
	return name
}

// withSuffix lengthens a name without dots. One in guillemets may hold any text, so it loses them only if it can do without.
func withSuffix(name, suffix string) string {
	bare := strings.Trim(name, "«»")
	if bare == name || leanName.MatchString(bare) && !strings.Contains(bare, ".") {
		return bare + suffix
	}
	return "«" + bare + suffix + "»"
}
