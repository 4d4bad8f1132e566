package prover

import (
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/node"
)

const (
	// casesShare is the part of a deep attempt's budget that is kept for the cases of its partial proof.
	casesShare = 3
	// maxOpenCases is the most that a partial proof may leave if it is to split its goal.
	maxOpenCases = 4
)

// Deepen is Search for a goal at which that has failed. It then takes its best partial proof as a sketch, as if
// a model had written it: each case that is stuck gets a search of its own, and those that stay open may become parts.
func (p Prover) Deepen(ctx context.Context, budget time.Duration) (node.Result, error) {
	failed, err := p.Search(ctx, budget-budget/casesShare)
	if failed.Kind != node.NoResult || !failed.Promising || err != nil {
		return failed, err
	}
	p.Hints, p.MaySplit = slices.Concat(p.Hints, failed.Learned), p.MaySplit && len(failed.Stuck) <= maxOpenCases
	result, err := p.Offer(ctx, failed.Partial, max(budget-failed.Spent, 0))
	spent, learned := failed.Spent+result.Spent, slices.Concat(failed.Learned, result.Learned)
	if result.Kind == node.NoResult {
		result = failed
	}
	result.Spent, result.Learned = spent, learned
	return result, err
}
