package route

import "strconv"

// Tier is a lane's capability, and the order of its cost.
type Tier uint8

// The tiers.
const (
	T0 Tier = iota // deterministic tactics
	T1             // a small model
	T2             // a standard model
	T3             // a strong model
	T4             // the strongest there is
)

func (t Tier) String() string { return "T" + strconv.Itoa(int(t)) }

// ProofValue is what a proof is worth, on the scale of Tier.Cost.
const ProofValue = 100

// Cost is what one attempt counts for against ProofValue. It is a policy and no
// price: a T4 attempt is worth making for one chance in twelve.
func (t Tier) Cost() float64 { return [...]float64{0, 1, 2, 4, 8}[min(t, T4)] }
