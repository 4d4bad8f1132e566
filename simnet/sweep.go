package simnet

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/node"
)

// Sweep runs count seeds, from first on, on every core. Each seed's scenario
// comes from draw, which may be [Random]. The results are in order of seed,
// and have no history.
func Sweep(ctx context.Context, draw func(seed uint64) (*Scenario, error), first uint64, count int) ([]*Result, error) {
	var results []*Result
	var mutex sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error {
			seed := first + uint64(i)
			s, err := draw(seed)
			if err != nil {
				return err
			}
			result, err := Run(groupCtx, s, Options{Seed: seed})
			if err != nil {
				return err
			}
			result.Spans, result.Marks, result.Proofs = nil, nil, nil
			mutex.Lock()
			defer mutex.Unlock()
			results = append(results, result)
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	slices.SortFunc(results, func(a, b *Result) int { return cmp.Compare(a.Seed, b.Seed) })
	return results, nil
}

// Compare runs a scenario under rank, shard and mesh, in that order, with the
// same goals on the same machines.
func Compare(ctx context.Context, s *Scenario, seed uint64) ([]*Result, error) {
	policies := []node.Policy{node.Rank, node.Shard, node.Mesh}
	results := make([]*Result, len(policies))
	group, ctx := errgroup.WithContext(ctx)
	for i, policy := range policies {
		group.Go(func() (err error) {
			results[i], err = Run(ctx, s.Under(policy), Options{Seed: seed})
			return err
		})
	}
	return results, group.Wait()
}

// Under returns the scenario with another policy. Its expectations were
// written for its own policy, so they are left out for any other.
func (s *Scenario) Under(policy node.Policy) *Scenario {
	changed := *s
	if changed.Policy = policy; policy != s.Policy {
		changed.lines = slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return l.expect != nil })
	}
	return &changed
}
