package project

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// Goal names a goal of the checkout, or a part of one. A pool keeps no list of
// parts: it derives one again from its ancestry, and remembers that for a while.
type Goal struct {
	crdt.Subject
	// Ancestry holds the splits that lead to a part, that of the checkout's own goal first.
	Ancestry []Split
	// Proved reports whether our judge has accepted another goal, which a lane may
	// then use as a lemma. It may be nil.
	Proved func(crdt.Subject) bool
	// MaySplit lets an attempt end in a sketch.
	MaySplit bool
	// ListRelated has a Search that finds nothing fill in Result.Related.
	ListRelated bool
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

// Hole is an open goal. It holds no Lean worker between calls, and needs no closing.
//
// Wherever a method takes leans, they are goals that the caller's own judge has
// accepted. Nothing is accepted that rests on any other open goal.
type Hole interface {
	// Search is the tactic lane: for at most budget of CPU time it looks for a
	// proof or a refutation, and failing that may leave a sketch.
	Search(ctx context.Context, budget time.Duration) (node.Result, error)
	// Brief returns the goal as text.
	Brief(ctx context.Context) (Brief, error)
	// Offer takes anyone's tactic block, and gives the tactic lane repair of CPU
	// time to close its `sorry`s and failing steps. If some stay open, the result
	// has Errors, and is Sketched too where the goal may be split so.
	Offer(ctx context.Context, source []byte, repair time.Duration) (node.Result, error)
	// Assemble puts the proofs of a sketch's parts into it, which gives an ordinary proof.
	Assemble(ctx context.Context, sketch []byte, parts []Proof, uses []crdt.Subject) (node.Result, error)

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

// Check is a verdict, and what came to light on the way to accepting.
type Check struct {
	verify.Verdict
	// Counterexample, such as "n = 3", is read by the judge from a refutation that it
	// accepted, and is checked too. It is empty if the refutation names none.
	Counterexample string
	// NeedsSource says that Judge will not replay the certificate, and Place has to decide.
	NeedsSource bool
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
	MaySplit    bool // the goal is not too deep for a sketch of its own
}
