package project

import (
	"context"
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
)

// BrokenProof is a proof of the author's that no longer compiles. Nothing checks that its
// drafts are inert, so they must hold only the author's text and qedmesh's own.
type BrokenProof interface {
	// Original returns the proof as the author wrote it.
	Original() Draft
	// Blank returns it with a `sorry` for all of it.
	Blank() Draft
	// Elaborate runs the proof's declaration with a draft in it, for at most limit of CPU time.
	Elaborate(ctx context.Context, draft Draft, limit time.Duration) (Elaborated, error)
	// Explore opens a gap of a draft for a search. The session cannot place a proof.
	Explore(draft Draft, gap Gap, budget time.Duration) Session
	// SimilarNames lists the declarations in scope that share the most words with a name, the closest first.
	SimilarNames(ctx context.Context, name string) ([]Name, error)
	// Certify has a finished draft judged as the goal's proof. If it is refused, the result says why.
	Certify(ctx context.Context, draft Draft) (node.Result, error)
}

// Draft is a version of a broken proof, in the text of its file.
type Draft struct {
	Text  string
	Proof prooftext.Span
	// Focus, unless it is empty, is the part that matters. Lean takes the cases beside it as proved.
	Focus prooftext.Span
}

// Source returns the text of the proof alone.
func (d Draft) Source() string { return d.Text[d.Proof.Start:d.Proof.Stop] }

// Elaborated is what Lean made of a draft. Positions are bytes of the draft's text.
type Elaborated struct {
	// Parses is false too for a draft that ran out of time.
	Parses   bool         `json:"parses"`
	Errors   []Diagnostic `json:"errors"`
	Warnings []Diagnostic `json:"warnings"`
	Trees    []*Syntax    `json:"trees"`
	Gaps     []Gap        `json:"gaps"`
	// Reliances are the unfinished declarations on which its tactics rest, as far as they ran.
	Reliances []Reliance `json:"reliances"`
	// Outdated holds the deprecated definitions that they met, as source would write them.
	Outdated []string      `json:"outdated"`
	Spent    time.Duration `json:"-"`
}

// Diagnostic is a message of Lean's about a stretch of a draft.
type Diagnostic struct {
	prooftext.Span
	Message string `json:"message"`
}

// Syntax is a node of a proof's syntax tree. Keywords and punctuation have none.
type Syntax struct {
	prooftext.Span
	Kind     string    `json:"kind"` // the last part of Lean's name for it, such as "tacticSeq" or "ident"
	Children []*Syntax `json:"children"`
}

// Gap is a `sorry` in a draft that stands for a proposition.
type Gap = prooftext.Place

// Name is a declaration's name.
type Name struct {
	Full    string `json:"full"`
	Written string `json:"written"` // as the proof would spell it
}

// Fault is an error at a place in a file. It counts lines and columns as a Position does.
type Fault struct {
	File        string `json:"file"` // slash-separated, from the repository's root
	Line        int    `json:"line"`
	Column      int    `json:"column"`
	Declaration string `json:"declaration,omitempty"` // set for an error in a named declaration's proof
	Message     string `json:"error"`
}

// Position returns FILE:LINE:COLUMN.
func (f Fault) Position() string {
	return fmt.Sprintf("%s:%d:%d", f.File, max(f.Line, 1), max(f.Column, 1))
}
