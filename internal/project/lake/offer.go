package lake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// mended is Lean's Qedmesh.Goals.Mended: a source with a `sorry` for each step that fails.
type mended struct {
	Sketch string   `json:"sketch"`
	Errors []string `json:"errors"`
}

// Offer implements project.Hole.
func (o *Hole) Offer(ctx context.Context, source []byte, repair time.Duration) (node.Result, error) {
	lines, err := proofLines(source)
	if err != nil {
		return failure(err.Error()), nil //nolint:nilerr // the fault is the source's
	}
	text := strings.Join(lines, "\n")
	var asItIs node.Result
	if !holeWord.MatchString(text) {
		if asItIs, _, err = o.settle(ctx, []byte(text)); asItIs.Kind == node.ResultProof || err != nil {
			return asItIs, err
		}
	}
	var fixed mended
	err = o.ask(ctx, worker.Quarantine, worker.OpMend, text, &fixed)
	_, failed := errors.AsType[*worker.LeanError](err)
	switch {
	case failed || worker.CutShort(err):
		return failure(err.Error()), nil
	case err != nil:
		return node.Result{}, err
	case len(fixed.Errors) == 0 && asItIs.Errors != "": // it fails only in its place
		return asItIs, nil
	case fixed.Sketch == "":
		return failure(fixed.Errors...), nil
	}
	return o.repair(ctx, fixed, repair)
}

func failure(errs ...string) node.Result {
	errs = slices.DeleteFunc(errs, func(text string) bool { return text == "" })
	if len(errs) == 0 {
		errs = []string{"the source is empty"}
	}
	return node.Result{Lesson: oneLine(errs[0]), Errors: strings.Join(errs, "\n\n")}
}

// repair has the tactic lane close what holes it can, and makes the rest the goal's parts.
func (o *Hole) repair(ctx context.Context, fixed mended, budget time.Duration) (node.Result, error) {
	s, err := o.derive(ctx, []byte(fixed.Sketch))
	if err != nil {
		return node.Result{}, err
	}
	if s.file == nil {
		return failure(append(fixed.Errors, s.verdict.Reason)...), nil
	}
	r, err := o.closeHoles(ctx, s, budget)
	if err != nil {
		return node.Result{}, err
	}
	var result node.Result
	switch sources := s.withProofs(r.proofs); {
	case len(r.open) == 0:
		result, _, err = o.settle(ctx, sources...)
	// A step that fails and leaves one hole is more likely a wrong turn than a lemma.
	case o.maySplit && !r.refuted && (len(fixed.Errors) == 0 || len(r.open) > 1):
		result, err = o.sketched(ctx, sources...)
	}
	if result.Kind != node.ResultProof {
		said := failure(slices.Concat(fixed.Errors, r.open, []string{result.Errors})...)
		result.Lesson, result.Errors = said.Lesson, said.Errors
	}
	result.Spent, result.Repaired = r.spent, len(r.open) < len(s.Parts)
	return result, err
}

// repairs is what the tactic lane made of a sketch's holes.
type repairs struct {
	proofs  [][]byte // by hole
	open    []string // tells of each that has none
	refuted bool     // one of them is false
	spent   time.Duration
}

func (o *Hole) closeHoles(ctx context.Context, s *sketch, budget time.Duration) (repairs, error) {
	r := repairs{proofs: make([][]byte, len(s.Parts))}
	for i, part := range o.parts(s) {
		var found node.Result
		// The goal itself has had its own attempts.
		if share := (budget - r.spent) / time.Duration(len(s.Parts)-i); share > 0 && !s.Parts[i].Again {
			var err error
			if found, err = part.Search(ctx, share); err != nil {
				return r, err
			}
		}
		if r.spent += found.Spent; found.Kind == node.ResultProof {
			r.proofs[i] = found.Source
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
	}
	return r, nil
}

// sketched returns the first of some sources that splits the goal.
func (o *Hole) sketched(ctx context.Context, sources ...[]byte) (result node.Result, err error) {
	for _, source := range sources {
		placed, parts, err := o.split(ctx, source)
		if err != nil {
			return node.Result{}, err
		}
		if placed.verdict.Outcome == verify.Accept {
			return node.Result{Kind: node.ResultSketch, Source: source, Certificate: placed.Certificate, Uses: placed.uses, Parts: parts}, nil
		}
		result.Errors = placed.verdict.Reason
	}
	return result, nil
}
