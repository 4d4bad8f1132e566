package repair

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// failure is an error of a draft, with the syntax around it.
type failure struct {
	project.Diagnostic
	// reached is how far Lean had come: the end of its block, for goals that are left open.
	reached int
	// path leads to the error, or to the last step of a block that leaves goals open.
	// It is empty for an error outside the proof.
	path     path
	leftOpen bool
}

func (d draft) locate(e project.Diagnostic) failure {
	if e.Start < d.Proof.Start || e.Start > d.Proof.Stop { // as for a recursion that does not end
		return failure{Diagnostic: e, reached: len(d.Text)}
	}
	e.Stop = min(max(e.Stop, e.Start), d.Proof.Stop)
	f := failure{Diagnostic: e, reached: e.Start, path: d.pathTo(e.Span)}
	switch {
	case strings.HasPrefix(e.Message, "unsolved goals"):
		return f.atEndOfBlock()
	case missingCase.MatchString(e.Message) && len(f.path) > 0: // a misnamed case may be the cause
		f.reached = f.path[max(f.path.innermost(f.path.isTactic), 0)].Stop
	}
	return f
}

// atEndOfBlock moves a failure that Lean reports at the head of a block.
func (f failure) atEndOfBlock() failure {
	for i := len(f.path) - 1; i >= 0; i-- {
		children := f.path[i].Children
		if len(children) > 0 {
			block := append(slices.Clone(f.path[:i+1]), children[len(children)-1])
			if last := block[i+1]; block.isBlock(i+1) && last.Start > f.Start {
				f.path, f.reached, f.leftOpen = append(block, last.Children[len(last.Children)-1]), last.Stop, true
				return f
			}
		}
		if f.path.isTactic(i) {
			break
		}
	}
	return f
}

// firstFailure returns the error that Lean met first. Within one tactic, that is the one that it reported first.
func (d draft) firstFailure() (first failure, found bool) {
	for _, e := range d.Errors {
		if f := d.locate(e); !found || f.reached < first.reached && (f.tactic() == nil || f.tactic() != first.tactic()) {
			first, found = f, true
		}
	}
	return first, found
}

// step is a position in a block.
type step struct {
	steps []*project.Syntax
	index int
}

func (s step) isLast() bool { return s.index == len(s.steps)-1 }

// stepIn returns the step that the path takes in the sequence at an index.
func (p path) stepIn(sequence int) step {
	steps := p[sequence].Children
	if sequence+1 == len(p) {
		return step{steps, len(steps) - 1}
	}
	return step{steps, slices.Index(steps, p[sequence+1])}
}

// tactic returns the innermost tactic that holds the failure, or nil.
func (f failure) tactic() *project.Syntax {
	if i := f.path.innermost(f.path.isTactic); i >= 0 {
		return f.path[i]
	}
	return nil
}

// isInLastStep reports whether the tactic that fails is itself the last step of its block, with all of its cases there.
func (f failure) isInLastStep() bool {
	i := f.path.innermost(f.path.isBlock)
	if i < 0 {
		return true
	}
	at := f.path.stepIn(i)
	return at.isLast() && !missingCase.MatchString(f.Message) && (f.leftOpen || f.tactic() == at.steps[at.index])
}

// region is a part of a draft that is being mended. Edits keep its start, and the length of the text after it.
type region struct{ start, tail int }

// wholeOf returns the region of the whole proof, to which errors outside the proof belong too.
func wholeOf(d draft) region { return region{start: d.Proof.Start} }

func (r region) stop(text string) int { return len(text) - r.tail }

// blockOf narrows the region to the innermost block around the node at an index of the path.
func (r region) blockOf(d draft, p path, node int) region {
	i := p.innermost(func(i int) bool { return i <= node && p.isBlock(i) })
	if i < 0 {
		return r
	}
	return region{start: max(r.start, p[i].Start), tail: max(r.tail, len(d.Text)-p[i].Stop)}
}

// failureIn returns the first error of a draft, unless that lies after the region.
func (r region) failureIn(d draft) (failure, bool) {
	f, found := d.firstFailure()
	return f, found && f.reached <= r.stop(d.Text)
}
