package lake

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// negation returns the hole with the negation of its goal in it. It uses no lemma.
func (o *Hole) negation() *Hole {
	f := o.file.view()
	f.negated = new(o.info.Start)
	return &Hole{file: f, info: o.info, lemmas: o.lemmas}
}

// refute elaborates a proof of the negation, and has it judged.
func (o *Hole) refute(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
	result, err := o.elaborate(ctx, w, worker.OpRefute, source)
	if result.isDecided() || err != nil {
		return result, err
	}
	ruling, err := o.askJudge(ctx, worker.Case{Proof: result.Certificate, Refuting: []string{}})
	result.verdict = ruling.Verdict
	return result, err
}

// JudgeRefutation implements project.Hole.
func (o *Hole) JudgeRefutation(ctx context.Context, certificate, source []byte) (project.Check, error) {
	if refusal := o.info.refusal(); refusal != "" {
		return undecided(refusal), nil
	}
	// The judge goes first, so that a bad certificate costs no reading of the file.
	ruling, err := o.askJudge(ctx, worker.Case{Proof: certificate, Refuting: []string{}, Foreign: true})
	if ruling.Outcome != verify.Accept && !ruling.NeedsSource || err != nil {
		return project.Check{Verdict: ruling.Verdict}, err
	}
	negation := o.negation()
	remade, err := negation.inQuarantine(ctx, source, negation.refute)
	if errors.Is(err, worker.ErrNoSandbox) {
		return o.refuteAlone(ctx, err)
	}
	if remade.verdict.Outcome != verify.Accept || err != nil {
		return project.Check{Verdict: remade.verdict}, err
	}
	return o.ConfirmRefutation(ctx, remade.Certificate)
}

// CheckRefutation implements project.Hole.
func (o *Hole) CheckRefutation(ctx context.Context, source []byte, limit time.Duration) (node.Result, verify.Verdict, error) {
	negation := o.negation()
	negation.limits = cpuLimits(limit)
	var said tried
	made, err := negation.inQuarantine(ctx, source, func(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
		said = tried{}
		err := said.tryOn(ctx, w, tryRequest{o.info.Start, string(source), []byte{}}, negation.limits)
		objection := cmp.Or(strings.Join(said.Errors, "\n"), "the tactics leave a goal open")
		switch _, failed := errors.AsType[*worker.LeanError](err); {
		case err != nil && !failed:
			verdict, err := worker.VerdictOf(err)
			return placement{verdict: verdict}, err
		case len(said.Goals)+len(said.Errors) > 0 && !said.Limited:
			return placement{Objection: objection, verdict: rejected(project.OneLine(objection)).Verdict}, nil
		}
		return negation.refute(ctx, w, source)
	})
	if made.verdict.Outcome != verify.Accept || err != nil {
		return node.Result{Errors: cmp.Or(made.Objection, made.verdict.Reason), Stuck: said.Goals}, made.verdict, err
	}
	check, err := o.ConfirmRefutation(ctx, made.Certificate)
	if check.Outcome != verify.Accept {
		return node.Result{Errors: check.Reason}, check.Verdict, err
	}
	result := made.result(node.ResultRefutation)
	result.Counterexample = check.Counterexample
	return result, check.Verdict, err
}

// refuteAlone looks for a refutation itself, on a machine without a sandbox for a peer's source.
func (o *Hole) refuteAlone(ctx context.Context, why error) (project.Check, error) {
	found, err := o.file.workspace.reprove(ctx, o, node.ResultRefutation)
	if found.Kind != node.ResultRefutation {
		return undecided(why.Error()), err
	}
	return project.Check{Verdict: verify.Verdict{Outcome: verify.Accept}, Counterexample: found.Counterexample}, err
}

// ConfirmRefutation implements project.Hole.
func (o *Hole) ConfirmRefutation(ctx context.Context, certificate []byte) (project.Check, error) {
	var said about
	if err := o.ask(ctx, worker.Elaborator, worker.OpAbout, "", &said); err != nil {
		return project.Check{}, err
	}
	if said.Unsettled {
		return undecided("Lean has yet to choose a universe in the goal, which may hold at that one"), nil
	}
	ruling, err := o.askJudge(ctx, worker.Case{Proof: certificate, Refuting: append([]string{}, said.Binders...)})
	if ruling.Outcome != verify.Accept && err == nil { // values that take too long to evaluate cost only the counterexample
		ruling, err = o.askJudge(ctx, worker.Case{Proof: certificate, Refuting: []string{}})
	}
	return project.Check{Verdict: ruling.Verdict, Counterexample: project.OneLine(ruling.Counterexample)}, err
}
