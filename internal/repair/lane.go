package repair

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
)

// leastToMend is what mending gets even in a short pass. With less it could prove no step,
// and the search would replace all of the author's text.
const leastToMend = time.Second

// Search is the tactic lane for any goal. For a broken proof it first tries to mend the author's text.
func Search(ctx context.Context, p prover.Prover, budget time.Duration) (node.Result, error) {
	broken := p.Broken()
	if broken == nil || p.Unfillable() != "" {
		return p.Search(ctx, budget)
	}
	share := budget * 3 / 4 // the rest may find a counterexample
	mended, err := mendAndCertify(ctx, broken, max(share, leastToMend))
	if mended.Kind == node.ResultProof || err != nil {
		return mended, err
	}
	if len(mended.Wants) > 0 { // a new proof would be a larger change than waiting for those lemmas
		return mended, nil
	}
	result, err := p.Search(ctx, budget-share)
	result.Spent += mended.Spent
	return result, err
}

func mendAndCertify(ctx context.Context, broken project.BrokenProof, budget time.Duration) (result node.Result, err error) {
	outcome, err := Mend(ctx, broken, Options{Budget: budget, Complete: true})
	if outcome.Mended {
		result, err = broken.Certify(ctx, outcome.Draft)
	}
	result.Spent = outcome.Spent
	return result, err
}
