package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// ResultKind says what a prover found.
type ResultKind uint8

// The kinds of result.
const (
	NoResult         ResultKind = iota
	ResultProof                 // Source and Certificate prove the goal
	ResultRefutation            // they prove its negation
	ResultSketch                // Source has holes, and its Parts imply the goal
	ResultReduction             // they prove the goal from Uses, some of which are still open
)

// Result is what a prover found for a goal, or why it found nothing. Our own judge has
// accepted it. The one value travels from the prover to the record that announces it.
type Result struct {
	Kind                ResultKind
	Source, Certificate []byte
	Uses                []crdt.Subject // the goals that Source uses as lemmas
	Restatements        []crdt.Task    // those of them that only say the goal again
	Counterexample      string         // of a refutation, such as "n = 3"
	Note                string         // what is suspect about a proof's theorem, such as a needless hypothesis
	Parts               []crdt.Part    // of a sketch

	// These say why there is no proof.
	Lesson    string         // in one line
	Errors    string         // all that Lean said of an offered source, with the goals left open
	Cause     string         // what is known to stand in the way of tactics
	Partial   []byte         // their best partial proof, with a `sorry` for each case that is stuck
	Promising bool           // it proves some case
	Stuck     []string       // those cases, as Lean shows them
	Wants     []crdt.Task    // open goals that would have helped as lemmas
	Related   []crdt.Subject // and those that might, as in crdt.Failure
	Avoided   bool           // the search gave up a step because that used an open goal

	Learned []crdt.Hint // the lemmas that the search proved on its way, whatever came of it

	Engine   string // if set, it is credited in place of the lane
	Retries  uint8  // answers of a model before this one
	Repaired bool   // tactics closed holes in an offered source
	Spent    time.Duration
	Reach    time.Duration // the CPU time that it took to get to the hole, which is not in Spent
}
