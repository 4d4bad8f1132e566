package lake

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

// strategy is a way to search a hole.
type strategy func(context.Context, prover.Hole, time.Duration) (node.Result, error)

// attempt is the tactic lane at work on one hole.
type attempt struct {
	*Hole
	budget, extra, spent, reach time.Duration
}

// Search implements project.Hole. Reaching the hole, and checking what is found, come on top of the budget.
func (o *Hole) Search(ctx context.Context, budget time.Duration) (node.Result, error) {
	if refusal := o.spot.refusal(); refusal != "" {
		return node.Result{Lesson: refusal}, nil
	}
	a := &attempt{Hole: o, budget: budget}
	result, err := a.run(ctx)
	result.Spent, result.Reach = a.spent, a.reach
	if err == nil && result.Kind == node.NoResult && o.listRelated {
		result.Related = o.related(ctx)
	}
	return result, err
}

// briefBudget is too little to pay for a counterexample that most goals do not have.
const briefBudget = 200 * time.Millisecond

// run looks for a counterexample first, which may save the whole budget. With a brief
// one it does so last, and on top.
func (a *attempt) run(ctx context.Context) (node.Result, error) {
	if a.budget >= briefBudget {
		if result, err := a.disprove(ctx); result.Kind == node.ResultRefutation || err != nil {
			return result, err
		}
		return a.prove(ctx)
	}
	result, err := a.prove(ctx)
	if result.Kind == node.ResultProof || err != nil {
		return result, err
	}
	a.extra = a.spent
	if refutation, err := a.disprove(ctx); refutation.Kind == node.ResultRefutation || err != nil {
		return refutation, err
	}
	return result, nil
}

func (a *attempt) prove(ctx context.Context) (node.Result, error) {
	finding, placed, err := a.search(ctx, a.Hole, (*Hole).polish, prover.Tactics)
	if err != nil {
		return node.Result{}, err
	}
	if finding.Kind != node.NoResult {
		return node.Result{Kind: node.ResultProof, Source: finding.Source, Certificate: placed.Certificate, Uses: placed.uses}, nil
	}
	result := node.Result{Lesson: oneLine(finding.Lesson)}
	for _, wanted := range finding.Wants {
		if _, usable := a.lemmas.find(wanted); usable {
			result.Wants = append(result.Wants, wanted)
		}
	}
	return result, nil
}

func (a *attempt) disprove(ctx context.Context) (node.Result, error) {
	finding, placed, err := a.search(ctx, a.negation(), (*Hole).refute, prover.Refute)
	if finding.Kind == node.NoResult || err != nil {
		return node.Result{}, err
	}
	check, err := a.confirmRefutation(ctx, placed.Certificate)
	if check.Outcome != verify.Accept {
		return node.Result{}, err
	}
	return node.Result{
		Kind: node.ResultRefutation, Source: finding.Source, Certificate: placed.Certificate, Counterexample: check.Counterexample,
	}, err
}

// search runs a strategy with what is left of the budget.
func (a *attempt) search(ctx context.Context, o *Hole, place holePlacer, try strategy) (node.Result, placement, error) {
	s := &session{in: o, budget: a.budget + a.extra - a.spent, place: place}
	defer s.release()
	finding, err := try(ctx, s, a.budget)
	a.spent, a.reach = a.spent+s.spent, a.reach+s.reach
	return finding, s.placed, err
}
