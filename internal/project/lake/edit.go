package lake

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Edit implements project.Editable.
func (o *Hole) Edit(ctx context.Context, result node.Result) (*project.Replacement, error) {
	var splices []prooftext.Splice
	var err error
	switch {
	case result.Kind == node.ResultProof:
		splices, err = o.proofSplices(ctx, result.Source)
	case o.Broken() != nil: // only a proof may take the place of the author's
	case result.Kind == node.ResultRefutation:
		splices = []prooftext.Splice{{Start: o.info.Start, Stop: o.info.Stop, Text: o.file.text[o.info.Start:o.info.Stop] + falseComment(result.Counterexample)}}
	case len(result.Partial) > 0:
		var s *sketch
		s, err = o.derive(ctx, result.Partial)
		if err == nil && s.file != nil {
			splices = []prooftext.Splice{s.splice}
		}
	}
	if len(splices) == 0 || err != nil {
		if errors.Is(err, worker.ErrNoSandbox) {
			err = nil
		}
		return nil, err
	}
	return o.file.replacement(splices), nil
}

// proofSplices writes a proof into this hole, and into each other hole of its goal that accepts it.
func (o *Hole) proofSplices(ctx context.Context, source []byte) (splices []prooftext.Splice, err error) {
	for _, h := range o.file.holes[o.subject.Task] {
		twin := o.file.at(h)
		twin.proved = o.proved
		result, err := twin.placeForeign(ctx, source)
		switch {
		case err != nil:
			return nil, err
		case result.verdict.Outcome == verify.Accept:
			splices = append(splices, result.splice)
		case h.Start == o.info.Start:
			return nil, nil
		}
	}
	return splices, nil
}

// oldComment matches what falseComment wrote after a hole.
var oldComment = regexp.MustCompile(`^ /- this goal is false(?: at [^\n]*?)? -/`)

func falseComment(counterexample string) string {
	if counterexample == "" {
		return " /- this goal is false -/"
	}
	values := strings.ReplaceAll(strings.ReplaceAll(usertext.Plain(counterexample), "-/", "- /"), "/-", "/ -")
	return " /- this goal is false at " + values + " -/"
}

// replacement makes one edit of splices, which also removes any comment that calls their goals false.
func (f *File) replacement(splices []prooftext.Splice) *project.Replacement {
	slices.SortFunc(splices, func(a, b prooftext.Splice) int { return cmp.Compare(a.Start, b.Start) })
	for i, s := range splices {
		splices[i].Stop += len(oldComment.FindString(f.text[s.Stop:]))
	}
	text, first, last := f.authorsText(), f.inAuthorsText(splices[0].Start), f.inAuthorsText(splices[len(splices)-1].Stop)
	onDisk := func(offset int) int {
		return len(prooftext.Apply(f.raw, []prooftext.Splice{{Start: offset, Stop: len(text)}}))
	}
	start, end, after := onDisk(first), onDisk(last), f.withProofs(splices)
	return &project.Replacement{
		File:  f.Path,
		Range: project.Range{Start: project.PositionIn(text, first), End: project.PositionIn(text, last)},
		Text:  string(after[start : len(after)-(len(f.raw)-end)]), StartByte: start, EndByte: end, Digest: crdt.Sum(f.raw),
	}
}
