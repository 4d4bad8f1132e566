package route

import "math"

// Odds describes attempts of one kind at one goal. They are not independent:
// the goal may be false, or need what none of them has.
type Odds struct {
	Shared float64 // the chance of a cause that defeats them all
	Each   float64 // the chance that one succeeds where there is no such cause
}

// Success is the chance that at least one of so many attempts succeeds.
func (o Odds) Success(attempts int) float64 {
	return (1 - o.Shared) * (1 - math.Pow(1-o.Each, float64(attempts)))
}

// Gain is what one more attempt adds to those already made, net of its cost.
func (o Odds) Gain(made int, value, cost float64) float64 {
	return value*(o.Success(made+1)-o.Success(made)) - cost
}

const (
	// blindSpot is the share of goals taken to be beyond a lane however often it tries.
	blindSpot = 0.25
	// trialAttempts is how many attempts a lane gets before its record is held against it.
	trialAttempts = 20
	// explored is the share of goals that a lane is given whatever its record,
	// so that the record can mend.
	explored = 0.05
)

// Admits reports whether the lane's attempt is worth making, after so many like
// it have failed. What costs nothing always is.
func (o Option) Admits(failedAlike int) bool {
	if o.Tier.Cost() == 0 || failedAlike == 0 && (o.Record.Attempts() < trialAttempts || o.Draw < explored) {
		return true
	}
	chance := o.Record.Mean()
	shared := min(blindSpot, 1-chance)
	return Odds{Shared: shared, Each: chance / (1 - shared)}.Gain(failedAlike, ProofValue, o.Tier.Cost()) > 0
}
