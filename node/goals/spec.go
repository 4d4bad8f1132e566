package goals

import (
	"regexp"

	"github.com/qedmesh/qedmesh/crdt"
)

// Spec is a goal as the project describes it.
type Spec struct {
	crdt.Subject
	// Context digests what a check depends on beyond the binding, such as the
	// file's imports. When it changes, the node checks its proofs again.
	Context crdt.Hash
	// Unbound digests the part of that which holds definitions that the binding counts only
	// by name, such as a package's. When it changes, the statement may mean something else.
	Unbound crdt.Hash
	// Header digests the file's import lines. When it changes, failures no longer stand.
	Header crdt.Hash
	// Lemmas digests the declarations that bear on the goal. When it changes, they no longer stand either.
	Lemmas crdt.Hash

	File      string // slash-separated, from the repository's root
	Line      int
	Statement string
	// Column and EndColumn are those of the hole, as project.Position counts them. They are zero if unknown.
	Column, EndColumn int

	// Band and Rank order the goals: lower first, then by file and line. The
	// agent's shard moves to the front within a band, never across bands.
	Band, Rank int

	// Blocker names the open hole that this one's statement rests on. Its proof
	// frees this goal only once it is in the file, since it changes what the goal says.
	Blocker crdt.Task
	// Depth counts the splits that led to this goal. At crdt.MaxDepth it is not split.
	Depth int
	// Unfillable says why no proof can go here, as for a hole that stands for data.
	Unfillable string
	// Unselected marks a goal that the user leaves out. It is neither attempted
	// nor waited for, but its candidates are checked.
	Unselected bool
	// Reserved says why the goal is left to people, if it is. Its proofs go into no new pull request.
	Reserved string
	// Unpushed marks a goal that upstream lacks, which an open mesh must not hear of.
	Unpushed bool
	// Ignored marks a goal in a file that git ignores, which no mesh may hear of.
	Ignored bool
	// Broken marks a goal that is a proof with an error, and not a `sorry`.
	Broken bool
	// Draft is the author's text of a broken proof, to the end of its last line.
	Draft string
	// Uncommitted marks a broken proof in a file with uncommitted changes, which no mesh may hear of.
	Uncommitted bool
}

// SameText reports whether two specs are one goal with the same text in and above it, so that what is found for one suits the other.
func (s Spec) SameText(other Spec) bool {
	return s.Subject == other.Subject && s.Context == other.Context && s.Draft == other.Draft
}

// State is how far a goal has come.
type State string

// The states of a goal.
const (
	Open      State = "open"
	Claimed   State = "claimed"
	Blocked   State = "blocked"   // by another hole, or because it cannot be filled
	Reduced   State = "reduced"   // it has a proof from lemmas that are still open
	Certified State = "certified" // our judge accepted a certificate
	Proved    State = "proved"    // and its source works in place
	Submitted State = "submitted"
	Merged    State = "merged"
	Refuted   State = "refuted" // our judge accepted a proof that it is false
)

// Solved reports whether a goal in this state counts as proved.
func (s State) Solved() bool { return s == Proved || s == Submitted || s == Merged }

// States lists every state, in the order in which to show them.
var States = []State{Open, Claimed, Blocked, Reduced, Certified, Proved, Submitted, Merged, Refuted}

// Problem is a file that does not compile or cannot be read, and why.
type Problem struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// String joins a reason that starts with LINE:COLUMN to the file as Lean does, so that an editor can follow it.
func (p Problem) String() string {
	if startsWithPlace.MatchString(p.Reason) {
		return p.File + ":" + p.Reason
	}
	return p.File + ": " + p.Reason
}

var startsWithPlace = regexp.MustCompile(`^\d+:\d+: `)

// File is the goals of one source file, as last read.
type File struct {
	Path  string
	Goals []Spec // none if the file is gone
	// Needs lists, by goal, the other goals that its proof is expected to use. They
	// never block it, but go first.
	Needs map[crdt.Task][]crdt.Task
	// Problem says why the file, or a part of it, does not compile.
	Problem string
	// Undecided says that Lean hit a limit or crashed, so the file may hold more goals.
	Undecided bool
}
