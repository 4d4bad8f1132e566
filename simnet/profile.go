package simnet

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/qedmesh/qedmesh/node"
)

// Profile models proving. Each goal is provable or not, and takes a time of its
// own, which a machine's speed moves by up to a quarter.
type Profile struct {
	Name string
	Lane node.Lane
	// Success is the share of goals that the lane can prove.
	Success float64
	// Median and P90 give the log-normal duration of an attempt. The lane's budget caps it.
	Median, P90  time.Duration
	Judge, Place time.Duration
	GoalsPerFile int
}

// ModelProfile is a language model on unsorry, by that project's run records.
func ModelProfile() Profile {
	const budget = 3 * 1800 * time.Second // unsorry's three tries
	return Profile{
		Name: "model", Success: 0.54, Median: 109 * time.Second, P90: 1906 * time.Second,
		Judge: 20 * time.Millisecond, Place: 2 * time.Second, GoalsPerFile: 1,
		Lane: node.Lane{
			Name: "model", Budget: budget, Splits: true, Batch: 1,
			Settle: 2 * time.Second, ClaimLife: 5 * time.Minute, ClaimLimit: 2 * budget,
		},
	}
}

// TacticProfile is Lean's own tactics on a Lake project.
func TacticProfile() Profile {
	return Profile{
		Name: "tactic", Success: 0.4, Median: time.Second, P90: 10 * time.Second,
		Judge: 5 * time.Millisecond, Place: 100 * time.Millisecond, GoalsPerFile: 8,
		Lane: node.TacticLane(10 * time.Second),
	}
}

// truth is what would come of attempting a goal, which no node knows.
type truth struct {
	provable bool
	takes    time.Duration
	tried    bool // an attempt has run its course
	found    bool // some lane has proved it
}

func (p *Profile) draw(dice *rand.Rand) *truth {
	const z90 = 1.2815515655446004 // the standard normal's 90th percentile
	sigma := math.Log(float64(p.P90)/float64(p.Median)) / z90
	takes := min(float64(p.Median)*math.Exp(sigma*dice.NormFloat64()), float64(p.Lane.Budget))
	return &truth{
		provable: dice.Float64() < p.Success,
		takes:    max(time.Duration(takes).Round(time.Millisecond), time.Millisecond),
	}
}
