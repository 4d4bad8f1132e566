package main

import (
	"context"
	"flag"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/deep"
)

var deepAttempts = flag.Int("deep", 0, "follow a failure with so many deep attempts, as an idle node does; 2 make ten times the budget")

// search makes the ordinary attempt, and then the deep ones until the goal is settled. It returns the last one's seed.
func search(ctx context.Context, hole project.Hole) (node.Result, crdt.Seed, error) {
	p := prover.Prover{Hole: prover.NewHistory().Resume(hole, crdt.Hash{})}
	result, err := p.Search(ctx, *budget)
	for int(p.Seed) < *deepAttempts && result.Kind == node.NoResult && err == nil {
		before := result.Spent
		p.Seed, p.Hints = p.Seed+1, append(p.Hints, result.Learned...)
		result, err = p.Deepen(ctx, deep.Budget(*budget, p.Seed))
		result.Spent += before
	}
	return result, p.Seed, err
}

// wholeBudget is that of all of a goal's attempts.
func wholeBudget() time.Duration {
	whole := *budget
	for seed := crdt.Seed(1); int(seed) <= *deepAttempts; seed++ {
		whole += deep.Budget(*budget, seed)
	}
	return whole
}
