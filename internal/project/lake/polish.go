package lake

import (
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Polishing one proof stops after this many revisions, or this much CPU time.
const (
	maxRevisions = 24
	polishTime   = 30 * time.Second
)

// polish elaborates a proof that is to be kept, mends what Lean remarks on, and has the result
// judged. What cannot be mended stays, unless the project makes an error of it.
func (o *Hole) polish(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
	original, err := o.elaborate(ctx, w, worker.OpPlace, source)
	if original.isDecided() || err != nil {
		return original, err
	}
	result, finished, err := o.revise(ctx, w, original)
	if err != nil {
		return result, err
	}
	result.polished, original.polished = true, true
	result, err = o.confirm(ctx, result)
	if err == nil && result.verdict.Outcome != verify.Accept && result.source != original.source {
		result, err = o.confirm(ctx, original)
	}
	if result.breaksBuild() {
		result.verdict = rejected("it raises a warning, which this project makes an error: " + project.OneLine(result.FatalWarning)).Verdict
		if !finished { // a faster machine might have mended it
			result.verdict.Outcome = verify.Undecided
		}
	}
	return result, err
}

// polishOwn is polish for a proof that this node's search has found. The kernel checks that only once, in the judge.
// One that is not accepted so is placed again with the kernel, which a tactic may have needed to fail.
func (o *Hole) polishOwn(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
	quick := *o
	quick.sparing = true
	result, err := quick.polish(ctx, w, source)
	if result.Spared && result.verdict.Outcome != verify.Accept && err == nil {
		return o.polish(ctx, w, source)
	}
	return result, err
}

// revise keeps each revision that still works and has fewer flaws. It has finished if no limit stopped it.
func (o *Hole) revise(ctx context.Context, w *worker.Worker, best placement) (_ placement, finished bool, _ error) {
	failed, deadline := map[string]bool{}, w.Spent()+polishTime
	limited := *o
	for range maxRevisions {
		revisions := slices.DeleteFunc(prooftext.Revisions(best.source, best.Remarks, best.Unused), func(r prooftext.Revision) bool { return failed[r.Key] })
		if len(revisions) == 0 || w.Spent() >= deadline {
			return best, w.Spent() < deadline, nil
		}
		limited.limits = cpuLimits(deadline - w.Spent())
		revised, err := limited.elaborate(ctx, w, worker.OpPlace, prooftext.Apply([]byte(best.source), revisions[0].Edits))
		switch {
		case err != nil:
			return best, false, ctx.Err() // the proof is no worse for a worker that died of a revision
		case !revised.isDecided() && slices.Compare(revised.flaws(), best.flaws()) < 0:
			best = revised
		default:
			failed[revisions[0].Key] = true
		}
	}
	return best, false, nil
}

// flaws counts the proof's warnings, the hypotheses that it leaves unused, and its other remarks.
func (p placement) flaws() []int { return []int{len(p.warnings()), len(p.Unused), len(p.Remarks)} }

func (p placement) warnings() []prooftext.Remark {
	return slices.DeleteFunc(slices.Clone(p.Remarks), func(r prooftext.Remark) bool { return !r.Warning })
}

// breaksBuild reports whether an accepted proof raises a warning that is an error. Mathlib's flexible
// linter takes the node that watches a proof for a rigid tactic, so its warning about a `simp` above
// the hole is left for the build to confirm.
func (p placement) breaksBuild() bool {
	doubtful := prooftext.Linter(p.FatalWarning) == "linter.flexible" && len(p.warnings()) == 0
	return p.verdict.Outcome == verify.Accept && p.FatalWarning != "" && !doubtful
}

// needsPolish reports whether polish might change the proof or its verdict.
func (p placement) needsPolish() bool {
	return p.breaksBuild() || !p.polished && len(p.Remarks)+len(p.Unused) > 0
}
