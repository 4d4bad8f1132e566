package simnet

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
)

// Routing is how a node picks among its lanes. CheapFirst and Thompson are the
// product's, and the others are baselines.
type Routing string

// The ways of routing.
const (
	Static      Routing = "static"       // tactics, and then the one model that the statement's length calls for
	CheapFirst  Routing = "cheap-first"  // up the tiers
	StrongFirst Routing = "strong-first" // tactics, and then down the tiers
	Greedy      Routing = "greedy"       // tactics, and then by the share of goals proved so far
	Thompson    Routing = "thompson"
)

// Routings lists them, simplest first.
var Routings = []Routing{Static, CheapFirst, StrongFirst, Greedy, Thompson}

func routingNames() (names []string) {
	for _, routing := range Routings {
		names = append(names, string(routing))
	}
	return names
}

func (r Routing) policy() route.Strategy {
	switch r {
	case StrongFirst:
		return bestModel(func(o route.Option) float64 { return float64(o.Tier) })
	case Greedy:
		return bestModel(func(o route.Option) float64 { return o.Record.Mean() })
	case Thompson:
		return route.Thompson
	}
	return route.CheapFirst
}

// bestModel makes a policy that, like the product's, lets tactics go first: they
// are free, and a baseline that skipped them would be too easy to beat.
func bestModel(merit func(route.Option) float64) route.Strategy {
	return func(options []route.Option) route.Option {
		if options[0].Tier == route.T0 {
			return options[0]
		}
		return slices.MaxFunc(options, func(a, b route.Option) int { return cmp.Compare(merit(a), merit(b)) })
	}
}

// takes reports whether a model accepts a goal. Static routing is each model
// accepting one range of lengths, the strongest the longest.
func (r Routing) takes(w *world, model Model, goal crdt.Subject) bool {
	if r != Static {
		return true
	}
	models := slices.SortedFunc(slices.Values(w.scenario.Models), func(a, b Model) int { return cmp.Compare(a.Tier, b.Tier) })
	size := route.ClassOf(w.statementOf(goal), 0).Size
	return models[(size*(len(models)-1)+1)/(route.Sizes-1)].Tier == model.Tier
}
