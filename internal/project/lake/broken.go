package lake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// breakage is a part of a file that Lean refuses: Lean's Qedmesh.Goals.Breakage.
// Its positions are bytes of the author's normalized text.
type breakage struct {
	prooftext.Span
	Kind    breakageKind `json:"kind"`
	StandIn string       `json:"standIn"` // in the place of the span, it lets the file compile
	Blamed  int          `json:"blamed"`  // where the error is
	Message string       `json:"message"`
}

type breakageKind string

const (
	// brokenProof is a proof with an error. Lean reads the file with its stand-in, which is a hole.
	brokenProof breakageKind = "proof"
	// duplicate is a theorem that an import now declares too, with a statement that is as strong.
	duplicate breakageKind = "duplicate"
)

func (b breakage) splice() prooftext.Splice {
	return prooftext.Splice{Start: b.Start, Stop: b.Stop, Text: b.StandIn}
}

// blank is a broken proof, and where its stand-in is in the text that Lean reads.
type blank struct {
	breakage
	at prooftext.Span
}

// blankBroken puts a stand-in in the place of each broken proof of the file's text.
func (f *File) blankBroken(breakages []breakage) {
	f.breakages = breakages
	var splices []prooftext.Splice
	shift := 0
	for _, b := range breakages {
		if b.Kind == brokenProof {
			f.blanks = append(f.blanks, blank{b, prooftext.Span{Start: b.Start + shift, Stop: b.Start + shift + len(b.StandIn)}})
			splices, shift = append(splices, b.splice()), shift+len(b.StandIn)-(b.Stop-b.Start)
		}
	}
	if len(splices) > 0 {
		f.authors, f.text = f.text, string(prooftext.Apply([]byte(f.text), splices))
		f.blanked = f.text
	}
}

// blankEnding returns the broken proof whose stand-in ends at a byte of the text that Lean reads, or nil.
func (f *File) blankEnding(stop int) *blank {
	if at := slices.IndexFunc(f.blanks, func(b blank) bool { return b.at.Stop == stop }); at >= 0 {
		return &f.blanks[at]
	}
	return nil
}

// draftEnding returns the author's text of that proof, to the end of its last line. It is empty if there is none.
func (f *File) draftEnding(stop int) string {
	b := f.blankEnding(stop)
	if b == nil {
		return ""
	}
	rest, _, _ := strings.Cut(f.authorsText()[b.Stop:], "\n")
	return f.authorsText()[b.Start:b.Stop] + rest
}

// authorsText returns the file's normalized text, with its broken proofs.
func (f *File) authorsText() string { return cmp.Or(f.authors, f.text) }

// between returns the author's text between two positions of the text that Lean reads.
func (f *File) between(start, stop int) string {
	return f.authorsText()[f.inAuthorsText(start):f.inAuthorsText(stop)]
}

// inAuthorsText moves a position from the text that Lean reads. One in a stand-in goes to the start of its proof.
func (f *File) inAuthorsText(position int) int {
	for _, b := range slices.Backward(f.blanks) {
		if position >= b.at.Stop {
			return b.Stop + position - b.at.Stop
		} else if position >= b.at.Start {
			return b.Start
		}
	}
	return position
}

// withProofs returns the file as it is on disk, with splices that were made for the text that Lean reads.
func (f *File) withProofs(splices []prooftext.Splice) []byte {
	moved := slices.Clone(splices)
	for i, s := range moved {
		if b := f.blankEnding(s.Stop); b != nil && s.Start > b.at.Start {
			s.Text = f.text[b.at.Start:s.Start] + s.Text
		}
		moved[i] = prooftext.Splice{Start: f.inAuthorsText(s.Start), Stop: f.inAuthorsText(s.Stop), Text: s.Text}
	}
	return prooftext.Apply(f.raw, moved)
}

// standIn returns a text that compiles, and declares as much of what the file does as can be.
func (f *File) standIn() []byte {
	var splices []prooftext.Splice
	for _, b := range f.breakages {
		splices = append(splices, b.splice())
	}
	return withSorriesAllowed(prooftext.Apply(f.raw, splices))
}

// withSorriesAllowed keeps warningAsError from refusing a file for its holes.
func withSorriesAllowed(content []byte) []byte {
	return []byte(worker.WithCommands(string(content), "set_option warningAsError false\nset_option warn.sorry false"))
}

func (f *File) fault(b breakage) project.Fault {
	at := project.PositionIn(f.authorsText(), min(b.Blamed, len(f.authorsText())))
	return project.Fault{File: f.Path, Line: at.Line, Column: at.Column, Message: b.Message}
}

// breakageErrors describes each breakage as Lean does: "line:column: message", with columns from 0.
func (f *File) breakageErrors() (messages []string) {
	for _, b := range f.breakages {
		before := f.authorsText()[:min(b.Blamed, len(f.authorsText()))]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		messages = append(messages, fmt.Sprintf("%d:%d: %s", f.fault(b).Line, column, b.Message))
	}
	return messages
}

// Breakage is a part of a file that Lean refuses. At most one of Proof and Duplicate is set.
type Breakage struct {
	project.Fault
	Span prooftext.Span // in the file's normalized text
	// Task names the declaration of a broken proof, as project.Reliance does.
	Task crdt.Task
	// Proof is the hole that a broken proof leaves.
	Proof *Hole
	// Duplicate says that the span is a theorem which an import now declares too.
	Duplicate bool
	// Blocked says that the proof's statement rests on a `sorry`, which an error may have left.
	Blocked bool
	// StandIn is set if the error is in a proof, and puts a `sorry` in its place.
	StandIn prooftext.Splice
}

// Breakages lists what Lean refuses in the file, in order.
func (f *File) Breakages() (all []Breakage) {
	for _, b := range f.breakages {
		next := Breakage{Fault: f.fault(b), Span: b.Span, Duplicate: b.Kind == duplicate}
		if b.Kind == brokenProof {
			next.StandIn = b.splice()
		}
		for _, h := range f.all {
			if blank := f.blankEnding(h.Stop); blank != nil && blank.Span == b.Span && (h.Certificate != nil || h.Taint != nil) {
				next.Proof, next.Declaration, next.Blocked = f.at(h), h.Declaration, h.Taint != nil
				next.Task = openTheorem{f.module, h.Declaration}.task()
			}
		}
		all = append(all, next)
	}
	return all
}
