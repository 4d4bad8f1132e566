package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// Assemble implements project.Hole.
func (o *Hole) Assemble(ctx context.Context, source []byte, parts []project.Proof, uses []crdt.Subject) (node.Result, error) {
	o, err := o.using(uses)
	if err != nil {
		return node.Result{}, err
	}
	s, err := o.derive(ctx, source)
	if err != nil {
		return node.Result{}, err
	}
	if s.file == nil {
		return node.Result{Lesson: "the sketch no longer works: " + s.verdict.Reason}, indecision(s.verdict)
	}
	var proofs [][]byte
	for _, part := range o.parts(s) {
		at := slices.IndexFunc(parts, func(proof project.Proof) bool { return proof.Goal == part.subject })
		if at < 0 {
			return node.Result{Lesson: fmt.Sprintf("%s has no proof", part.subject.Task)}, nil
		}
		proofs = append(proofs, parts[at].Source)
	}
	result, verdict, err := o.CheckProof(ctx, s.withProofs(proofs)...)
	return result, cmp.Or(err, indecision(verdict))
}

// indecision makes an error of a limit or a crash, which must not count against a split.
func indecision(verdict verify.Verdict) error {
	if verdict.Outcome == verify.Undecided {
		return errors.New(verdict.Reason)
	}
	return nil
}

// withProofs is project.Sketch.Fill.
func (s *sketch) withProofs(proofs [][]byte) [][]byte {
	// A layout adds only spaces and punctuation, so the same words stand in both texts.
	inFile, inSource := prooftext.HoleWord.FindAllStringIndex(s.splice.Text, -1), prooftext.HoleWord.FindAllStringIndex(s.source, -1)
	var neat, safe []prooftext.Splice
	for i, p := range s.Parts {
		h := p.Hole
		word := slices.IndexFunc(inFile, func(at []int) bool { return s.splice.Start+at[0] == h.Start })
		if lines, err := prooftext.Lines(proofs[i]); err == nil && word >= 0 {
			h.Start, h.Stop = inSource[word][0], inSource[word][1]
			ways := prooftext.Layouts(s.source, h.Place, lines)
			neat, safe = append(neat, ways[0]), append(safe, ways[len(ways)-1])
		}
	}
	return [][]byte{prooftext.Apply([]byte(s.source), neat), prooftext.Apply([]byte(s.source), safe)}
}
