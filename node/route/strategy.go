package route

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Option is a lane that may take a goal.
type Option struct {
	Lane   int // the caller's name for it
	Tier   Tier
	Record Record // in the goal's class
	// Pace is the time between the lane's answers when it is fully busy.
	Pace time.Duration
	// Draw is uniform between 0 and 1, and fixed for the goal and the lane, so
	// that a choice changes only when the evidence does.
	Draw float64
}

// Strategy picks one of the options, of which there is at least one.
type Strategy func(options []Option) Option

// CheapFirst picks the lowest tier. Lanes of one tier share the goals in
// proportion to their speed.
func CheapFirst(options []Option) Option {
	wait := func(o Option) float64 { return -math.Log(o.Draw) * o.Pace.Seconds() }
	return slices.MinFunc(options, func(a, b Option) int {
		return cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(wait(a), wait(b)))
	})
}

// Thompson samples each lane's chance of a proof, and picks the lowest cost per
// proof. For known chances that is the cheapest order in which to try lanes.
func Thompson(options []Option) Option {
	best, least := options[0], math.Inf(1)
	for _, option := range options {
		if option.Tier.Cost() == 0 {
			return option
		}
		if price := option.Tier.Cost() / option.Record.Sample(option.Draw); price < least {
			best, least = option, price
		}
	}
	return best
}

// Propensity estimates how often the strategy picks that lane from these options.
func (s Strategy) Propensity(options []Option, lane int, dice *rand.Rand) float64 {
	const rounds = 100
	options, picked := slices.Clone(options), 0
	for range rounds {
		for i := range options {
			options[i].Draw = dice.Float64()
		}
		if s(options).Lane == lane {
			picked++
		}
	}
	return float64(picked) / rounds
}
