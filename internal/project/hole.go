package project

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// Goal names a goal of the checkout, or a part of one. A project keeps no list of
// parts: it derives one again from its ancestry, and remembers that for a while.
type Goal struct {
	crdt.Subject
	// Ancestry holds the splits that lead to a part, that of the checkout's own goal first.
	Ancestry []Split
	// Proved reports whether our judge has accepted another goal, which a proof may
	// then use as a lemma. It may be nil.
	Proved func(crdt.Subject) bool
}

// Root returns the checkout's goal: the goal itself, or the one that it is a part of.
func (g Goal) Root() crdt.Subject {
	if len(g.Ancestry) > 0 {
		return g.Ancestry[0].Parent
	}
	return g.Subject
}

// Split is a goal and a sketch of its proof: a tactic block with a `sorry` for each part.
type Split struct {
	Parent crdt.Subject
	Sketch []byte
}

// Hole is a handle on an open goal, for any prover: tactics, a model or an agent. It holds
// no Lean worker between calls, and needs no closing. A source that is passed to it may
// be anyone's, and runs only in the sandbox.
type Hole interface {
	// Unfillable says why no proof can go into the hole now. It is empty if one can.
	Unfillable() string
	// Broken returns the author's proof if the hole stands for one that has an error, and else nil.
	Broken() BrokenProof
	// Brief returns the goal as text.
	Brief(ctx context.Context) (Brief, error)
	// Related lists the other open goals that bear on this one, as in crdt.Failure.
	Related(ctx context.Context) []crdt.Subject

	// Try runs anyone's tactics for at most limit of CPU time, and keeps nothing.
	Try(ctx context.Context, source []byte, limit time.Duration) (Feedback, error)
	// Lemmas lists at most limit lemmas that may help, the likeliest first. Each has all the words in its name or statement.
	Lemmas(ctx context.Context, words []string, limit int) ([]Lemma, error)

	// Explore opens the goal for a search that may take budget of CPU time.
	Explore(budget time.Duration) Session
	// Cases counts the goals that the hole stands for, as `<;> sorry` does for several.
	Cases() int
	// ExploreCase opens one of them alone. The proofs that its session returns are not judged.
	ExploreCase(index int, budget time.Duration) Session
	// ExploreNegation opens its negation likewise.
	ExploreNegation(budget time.Duration) Session
	// ConfirmRefutation judges the certificate of a refutation that such a search
	// has placed, and reads its counterexample.
	ConfirmRefutation(ctx context.Context, certificate []byte) (Check, error)

	// CheckProof returns the first of the sources that proves the goal, with its style
	// mended. If none does, the result says why, and the verdict is Undecided if any was.
	CheckProof(ctx context.Context, sources ...[]byte) (node.Result, verify.Verdict, error)
	// CheckRefutation runs anyone's tactics on the goal's negation for at most limit of CPU time, and judges what that yields.
	CheckRefutation(ctx context.Context, source []byte, limit time.Duration) (node.Result, verify.Verdict, error)
	// CheckSketch returns the first of the sources whose holes imply the goal.
	CheckSketch(ctx context.Context, sources ...[]byte) (node.Result, error)
	// Blank puts a `sorry` in the place of each step of a source that fails.
	Blank(ctx context.Context, source []byte) (Blanked, error)
	// Derive opens the holes of a sketch, and judges nothing.
	Derive(ctx context.Context, sketch []byte) (Sketch, error)
	// Assemble puts the proofs of a sketch's parts into it, which gives an ordinary proof.
	Assemble(ctx context.Context, sketch []byte, parts []Proof, uses []crdt.Subject) (node.Result, error)

	Checker
}

// Checker checks a peer's work on a goal. Uses are goals that the caller takes
// as given. Nothing is accepted that rests on any other open goal.
type Checker interface {
	// Judge replays a proof's certificate against the goal.
	Judge(ctx context.Context, certificate []byte, uses []crdt.Subject) (Check, error)
	// Place checks that source is inert, elaborates it in the hole, and judges what that yields.
	Place(ctx context.Context, source []byte, uses []crdt.Subject) (Check, error)
	// JudgeRefutation replays a certificate against the goal's negation, and then
	// does for its source what Place does. No later check would undo a refutation.
	JudgeRefutation(ctx context.Context, certificate, source []byte) (Check, error)
	// Split checks that a sketch is inert, derives its parts, and has the judge
	// check that they imply the goal.
	Split(ctx context.Context, sketch []byte, uses []crdt.Subject) (Check, error)
}

// Check is a verdict, and what an accepted refutation or sketch holds.
type Check struct {
	verify.Verdict
	// Counterexample, such as "n = 3", is read by the judge from a refutation that it
	// accepted, and is checked too. It is empty if the refutation names none.
	Counterexample string
	// Note is what is suspect about the theorem of a proof that Place accepted.
	Note string
	// NeedsSource says that Judge will not replay the certificate, and Place has to decide.
	NeedsSource bool
	// Restatements are the lemmas of a source that only say its goal again.
	Restatements []crdt.Task
	// Parts are the goals that a sketch leaves. Every node derives the same subjects.
	Parts []crdt.Part
}

// Brief is a goal as a reader needs it.
type Brief struct {
	Declaration string // the name of the one that it is in; empty for an example
	State       string // the hypotheses and the target, as Lean shows them
	// Before is the file from its first line to the hole, and After the rest of the hole's command.
	Before, After string
	// Definitions are those that the goal rests on, from the project's other files.
	Definitions string
	// Informal is the blueprint's proof of the declaration, in LaTeX. It is somebody else's text, without control characters.
	Informal string
	Lemmas   []string // those that the blueprint means it to use
	Axioms   []string // the project's own that a proof may rest on
	MaySplit bool     // the goal is not too deep for a sketch of its own
}

// Blanked is a source with a `sorry` for each step that fails: Lean's Qedmesh.Goals.Mended.
type Blanked struct {
	Sketch string   `json:"sketch"` // empty if the source cannot be read as steps
	Errors []string `json:"errors"`
}

// Sketch is a source with holes, as Lean read it in its place.
type Sketch struct {
	Refusal verify.Verdict // empty unless Lean refused it
	Parts   []Part
	// Fill returns the source with each proof in its hole, written the neatest way and
	// then the safest. A hole whose proof is nil stays.
	Fill func(proofs [][]byte) [][]byte
}

// Part is one hole of a sketch.
type Part struct {
	Hole
	Repeats bool // it states the sketch's goal again, or one that this is a part of
}

// UnusableError is what Project.Hole returns if the goal's own file keeps Lean from
// working on it. That fails an attempt, and is no fault of the machine's.
type UnusableError struct{ Reason string }

func (e UnusableError) Error() string { return e.Reason }
