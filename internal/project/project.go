// Package project says what a repository offers: its goals, a handle on each one's hole, and
// the edits that fill them. It knows nothing of provers. The layouts are lake and unsorry.
package project

import (
	"context"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// Project is one checkout's goals. Its methods may run at the same time, and
// return promptly once their context ends. An error is a fault of the machine
// or of Lean, and never counts against a goal or a proof.
type Project interface {
	// Scan reports each file whose goals differ from what the last Scan
	// reported, as soon as it is read. It is cheap when nothing has changed,
	// and calls report from one goroutine at a time.
	Scan(ctx context.Context, report func(node.File)) error
	// Outdated lists the reported files that have changed since, or whose imports have,
	// in order. It starts no Lean, and does not wait for a Scan.
	Outdated() []string
	// Hole opens a goal, or a part of one, to be worked on or checked.
	Hole(ctx context.Context, goal Goal) (Hole, error)
	// Fill works out the edits that put proofs into the checkout, and builds
	// them in a scratch copy. It changes nothing in the checkout. A proof that uses
	// an open goal as a lemma goes in only along with that goal's proof.
	Fill(ctx context.Context, proofs []Proof) (Patch, error)
	// Close ends every worker.
	Close() error
}

// Proof is an accepted source, with its provenance.
type Proof struct {
	Goal    crdt.Subject
	Source  []byte
	Agent   string // who found it
	Lane    string // and with what
	Spent   time.Duration
	Retries uint8 // answers of its model before this one
	Repair  bool  // it takes the place of a proof that has an error
	// Sketch says that Source splits a goal that has no proof yet. A layout that
	// keeps no record of splits passes over it.
	Sketch bool
	// Reduced says that Source may go in though lemmas that it uses stay open.
	Reduced bool
}

// Patch is a set of edits that adds no error to a build.
type Patch struct {
	Edits   []Edit
	Filled  []crdt.Task
	Split   []crdt.Task // the goals whose parts it adds as goals of their own
	Reduced []Reduction // those of Filled that are not proved even so
	LeftOut []Omission
	Notes   []Note
	// Failing lists the files that do not build even so: of those that are edited, and those that import them.
	Failing []node.Problem
}

// Reduction is a goal whose proof rests on lemmas that are still open.
type Reduction struct {
	Task    crdt.Task   `json:"goal"`
	RestsOn []crdt.Task `json:"rests_on"`
}

// Edit replaces one file's whole content. Before is nil for a new file.
type Edit struct {
	Path          string // slash-separated, from the repository's root
	Before, After []byte
}

// Omission is a proof that a patch leaves out, and why.
type Omission struct {
	Task   crdt.Task `json:"goal"`
	Reason string    `json:"reason"`
}

// Note is what is suspect about the theorem of a filled goal.
type Note struct {
	Task crdt.Task `json:"goal"`
	Text string    `json:"note"`
}

// OneLine makes a reason fit for one line.
func OneLine(text string) string {
	const maxReason = 300 // runes
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > maxReason {
		return string(runes[:maxReason]) + "…"
	}
	return string(runes)
}
