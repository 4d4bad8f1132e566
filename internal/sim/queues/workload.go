// Package queues owns the comparison of verification queues: a seeded stream
// of candidates, the policies that order and pace it, and what is measured.
// The workload is synthetic. Its distributions are those of idkmesh's benchmark,
// so that the results can be set beside the published ones.
package queues

import (
	"math/rand/v2"

	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// Workload is the setting of one comparison.
type Workload struct {
	Name     string  `json:"name"`
	Windows  int     `json:"windows"`
	Capacity float64 `json:"capacity"`
	FanOut   int     `json:"fan_out"`             // at the start
	HalvesAt int     `json:"halves_at,omitempty"` // the window from which capacity is half
	Delay    int     `json:"delay,omitempty"`     // windows by which the controller hears late
	// Even gives every candidate the mean of each input. With no noise left,
	// any swing is the controller's own.
	Even bool `json:"even,omitempty"`
}

// The workloads. Reference is that of the published table.
var (
	Reference = Workload{Name: "reference", Windows: 100, Capacity: 8, FanOut: 8}
	Halved    = Workload{Name: "halved", Windows: 200, Capacity: 8, FanOut: 8, HalvesAt: 100}
	Delayed   = Workload{Name: "delayed", Windows: 200, Capacity: 8, FanOut: 8, Delay: 5}
)

func (w Workload) capacityAt(window int) float64 {
	if w.HalvesAt > 0 && window >= w.HalvesAt {
		return w.Capacity / 2
	}
	return w.Capacity
}

// truth is what no policy can see of a candidate.
type truth struct {
	defective bool
	rejected  bool // if it is checked
}

// The published workload has no false alarms and no people. These two are ours.
const (
	falseAlarmRate = 0.02 // of sound candidates, with wholly correlated evidence
	reviewMinutes  = 5    // for an accepted candidate of no impact
)

// severeRisk is the risk from which a defect stands for a security fault or a regression.
const severeRisk = 0.7

func (w Workload) draw(random *rand.Rand, id uint64) (backpressure.Item, truth) {
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	oneOf := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	item := backpressure.Item{
		ID: id, Risk: between(0.05, 1), Uncertainty: between(0.15, 1), Diversity: between(0.05, 1),
		Impact: oneOf(0.1, 0.25, 0.5, 1, 1.5, 2), Cost: oneOf(0.5, 1, 1.5, 2, 3),
	}
	if w.Even {
		item = backpressure.Item{ID: id, Risk: 0.525, Uncertainty: 0.575, Diversity: 0.525, Impact: 0.9, Cost: 1}
	}
	defective := random.Float64() < 0.08+0.3*item.Risk+0.08*item.Uncertainty
	rejection := falseAlarmRate * (1 - item.Diversity)
	if defective {
		rejection = 0.76 + 0.18*item.Diversity + 0.05*item.Risk
	}
	return item, truth{defective, random.Float64() < rejection}
}
