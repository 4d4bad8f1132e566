package prover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
)

// Offer takes anyone's tactic block, and spends repair of CPU time on closing its `sorry`s and failing
// steps. If some stay open, the result has Errors, and is a sketch too where the goal may be split so.
func (p Prover) Offer(ctx context.Context, source []byte, repair time.Duration) (node.Result, error) {
	lines, err := prooftext.Lines(source)
	if err != nil {
		return failure(err.Error()), nil //nolint:nilerr // the fault is the source's
	}
	source = []byte(strings.Join(lines, "\n"))
	var asItIs node.Result
	if !prooftext.HoleWord.Match(source) {
		asItIs, _, err = p.CheckProof(ctx, source)
		if asItIs.Kind == node.ResultProof || err != nil {
			return asItIs, err
		}
	}
	blanked, err := p.Blank(ctx, source)
	switch {
	case err != nil:
		return node.Result{}, err
	case len(blanked.Errors) == 0 && asItIs.Errors != "": // it fails only in its place
		return asItIs, nil
	case blanked.Sketch == "":
		return failure(blanked.Errors...), nil
	}
	return p.repair(ctx, blanked, repair)
}

func failure(errs ...string) node.Result {
	errs = slices.DeleteFunc(errs, func(text string) bool { return text == "" })
	if len(errs) == 0 {
		errs = []string{"the source is empty"}
	}
	return node.Result{Lesson: project.OneLine(errs[0]), Errors: strings.Join(errs, "\n\n")}
}

// repair closes what holes it can, and makes the rest the goal's parts.
func (p Prover) repair(ctx context.Context, blanked project.Blanked, budget time.Duration) (node.Result, error) {
	s, err := p.Derive(ctx, []byte(blanked.Sketch))
	if err != nil {
		return node.Result{}, err
	}
	if s.Refusal.Outcome != "" {
		return failure(append(blanked.Errors, s.Refusal.Reason)...), nil
	}
	r, err := p.closeHoles(ctx, s, budget)
	if err != nil {
		return node.Result{}, err
	}
	var result node.Result
	switch sources := s.Fill(r.proofs); {
	case len(r.open) == 0:
		result, _, err = p.CheckProof(ctx, sources...)
	// A step that fails and leaves one hole is more likely a wrong turn than a lemma.
	case p.MaySplit && !r.refuted && (len(blanked.Errors) == 0 || len(r.open) > 1):
		result, err = p.CheckSketch(ctx, sources...)
	}
	if result.Kind != node.ResultProof {
		said := failure(slices.Concat(blanked.Errors, r.open, []string{result.Errors})...)
		result.Lesson, result.Errors = said.Lesson, said.Errors
	}
	if result.Kind == node.NoResult && len(r.open) > 0 {
		result.Partial, result.Stuck, result.Cause = s.Fill(r.partials)[0], r.stuck, r.cause
	}
	result.Spent, result.Learned, result.Repaired = r.spent, r.learned, len(r.open) < len(s.Parts)
	return result, err
}

// repairs is what the tactic lane made of a sketch's holes.
type repairs struct {
	proofs  [][]byte // by hole
	open    []string // tells of each that has none
	refuted bool     // one of them is false
	spent   time.Duration

	// These are as in node.Result.
	learned  []crdt.Hint
	partials [][]byte // by hole: its proof, or the best partial one
	stuck    []string
	cause    string // of the first hole that is open or false
}

func (p Prover) closeHoles(ctx context.Context, s project.Sketch, budget time.Duration) (repairs, error) {
	r := repairs{proofs: make([][]byte, len(s.Parts)), partials: make([][]byte, len(s.Parts))}
	for i, part := range s.Parts {
		var found node.Result
		// The goal itself has had its own attempts.
		if share := (budget - r.spent) / time.Duration(len(s.Parts)-i); share > 0 && !part.Repeats {
			var err error
			found, err = Prover{Hole: part.Hole, Seed: p.Seed, Hints: slices.Concat(p.Hints, r.learned)}.Search(ctx, share)
			if err != nil {
				return r, err
			}
		}
		r.spent, r.learned = r.spent+found.Spent, append(r.learned, found.Learned...)
		if found.Kind == node.ResultProof {
			r.proofs[i], r.partials[i] = found.Source, found.Source
			continue
		}
		brief, err := part.Brief(ctx)
		if err != nil {
			return r, err
		}
		state := "is still open"
		if found.Kind == node.ResultRefutation {
			r.refuted, state = true, strings.TrimSuffix("is false, at "+found.Counterexample, ", at ")
		}
		r.open = append(r.open, fmt.Sprintf("hole %d %s:\n%s", i+1, state, brief.State))
		if len(found.Stuck) == 0 {
			found.Partial, found.Stuck = nil, []string{brief.State}
		}
		r.partials[i], r.stuck, r.cause = found.Partial, append(r.stuck, found.Stuck...), cmp.Or(r.cause, found.Cause)
		if found.Kind == node.ResultRefutation {
			r.cause = fmt.Sprintf("case %d of those that the tactics leave %s", i+1, state)
		}
	}
	return r, nil
}
