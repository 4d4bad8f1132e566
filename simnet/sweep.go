package simnet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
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
	policies := []Policy{Rank, Shard, Mesh}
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

// Under returns the scenario with another policy.
func (s *Scenario) Under(policy Policy) *Scenario {
	changed := s.variant(policy != s.Policy)
	changed.Policy = policy
	return changed
}

// Routed returns the scenario with another routing.
func (s *Scenario) Routed(routing Routing) *Scenario {
	changed := s.variant(routing != s.Routing)
	changed.Routing = routing
	return changed
}

// variant copies the scenario. Its expectations were written for its own
// policies, so they are left out of a copy that is to differ.
func (s *Scenario) variant(differs bool) *Scenario {
	changed := *s
	if differs {
		changed.lines = slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return l.expect != nil })
	}
	return &changed
}

// Own picks, from what Compare returned, the result under the scenario's own policy.
func (s *Scenario) Own(results []*Result) *Result {
	return results[max(0, slices.IndexFunc(results, func(r *Result) bool { return r.Policy == s.Policy }))]
}

// Summary is a sweep's results taken together.
type Summary struct {
	Seeds  int    `json:"seeds"`
	Trace  string `json:"trace"` // a hash of all the traces
	Proved int    `json:"proved"`
	// DuplicateRatio is the mean over the seeds, and WorstRatio is WorstSeed's.
	DuplicateRatio float64 `json:"duplicate_ratio"`
	WorstRatio     float64 `json:"worst_duplicate_ratio"`
	WorstSeed      uint64  `json:"worst_seed"`
	Speedup        float64 `json:"speedup"` // on one core
}

// Summarize takes a sweep's results together.
func Summarize(results []*Result) Summary {
	summary, traces := Summary{Seeds: len(results)}, sha256.New()
	var simulated, wall float64
	for i, r := range results {
		traces.Write([]byte(r.Trace))
		summary.Proved += r.Proved
		summary.DuplicateRatio += r.DuplicateRatio / float64(len(results))
		if i == 0 || r.DuplicateRatio > summary.WorstRatio {
			summary.WorstRatio, summary.WorstSeed = r.DuplicateRatio, r.Seed
		}
		simulated, wall = simulated+r.Simulated, wall+ratio(r.Simulated, r.Speedup)
	}
	summary.Trace, summary.Speedup = hex.EncodeToString(traces.Sum(nil)), ratio(simulated, wall)
	return summary
}
