package queues

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// Outcome is how a policy did. Each measure is a mean over the seeds.
type Outcome struct {
	Policy string `json:"policy"`

	Verified      float64 `json:"verified"`
	Accepted      float64 `json:"accepted_per_window"`
	Pending       float64 `json:"pending"`
	Debt          float64 `json:"debt"`         // at the end
	SettledDebt   float64 `json:"settled_debt"` // over the last quarter of the run
	MeanWait      float64 `json:"mean_wait"`    // of the verified, in windows
	MaxWait       float64 `json:"max_wait"`     // of all, verified or not
	Compute       float64 `json:"verifier_compute"`
	ReviewMinutes float64 `json:"review_minutes"`
	Escaped       float64 `json:"escaped_defect_rate"`   // of the accepted
	FalseRejects  float64 `json:"false_rejection_rate"`  // of the sound and verified
	SevereCaught  float64 `json:"severe_detection_rate"` // of the severe defects generated
	Diversity     float64 `json:"evidence_diversity"`    // of the verified
	FanOut        float64 `json:"fan_out"`               // over the last quarter
	Swing         float64 `json:"fan_out_swing"`         // its standard deviation there

	// The first seed's run, window by window. A mean of runs would hide their swings.
	Debts   []float64 `json:"-"`
	FanOuts []float64 `json:"-"`
}

// Compare runs every policy on the same streams, one for each of seeds seeds from first.
func Compare(w Workload, first uint64, seeds int) ([]Outcome, error) {
	outcomes := make([]Outcome, len(Policies))
	for i, policy := range Policies {
		outcomes[i].Policy = policy.Name
		for seed := range uint64(seeds) {
			r, err := simulate(w, policy, first+seed)
			if err != nil {
				return nil, err
			}
			outcomes[i].add(r, 1/float64(seeds))
		}
	}
	return outcomes, nil
}

// run is one policy on one stream.
type run struct {
	truths            []truth // by item id
	pending, verified []backpressure.Item
	debts, fanOuts    []float64
}

func simulate(w Workload, policy Policy, seed uint64) (run, error) {
	var r run
	var feedback []backpressure.Window
	random := rand.New(rand.NewPCG(seed, 0))
	fanOut, next, verify := w.FanOut, policy.control(w.FanOut), policy.verifier()
	for t := range w.Windows {
		window := backpressure.Window{Capacity: w.capacityAt(t), Attempts: fanOut}
		for i := range r.pending {
			r.pending[i].Age++
		}
		for range fanOut {
			item, hidden := w.draw(random, uint64(len(r.truths)))
			r.truths, r.pending = append(r.truths, hidden), append(r.pending, item)
			window.Added += item.Cost
		}
		chosen, err := verify(r.pending, window.Capacity, policy.order)
		if err != nil {
			return r, err
		}
		r.verified = append(r.verified, chosen...)
		r.pending = slices.DeleteFunc(r.pending, func(item backpressure.Item) bool { return slices.Contains(chosen, item) })
		window.Debt = backpressure.Debt(r.pending)
		r.debts, r.fanOuts = append(r.debts, window.Debt), append(r.fanOuts, float64(fanOut))
		feedback = append(feedback, window)
		if t >= w.Delay {
			fanOut, err = next(feedback[t-w.Delay])
			if err != nil {
				return r, err
			}
		}
	}
	return r, nil
}

// add counts one run towards the means.
func (o *Outcome) add(r run, weight float64) {
	if o.Debts == nil {
		o.Debts, o.FanOuts = r.debts, r.fanOuts
	}
	var wait, diversity, escaped, falseRejects, severe average
	longest := 0
	for _, item := range r.verified {
		hidden := r.truths[item.ID]
		wait.add(float64(item.Age))
		diversity.add(item.Diversity)
		longest = max(longest, item.Age)
		o.Compute += weight * item.Cost
		if !hidden.rejected {
			escaped.count(hidden.defective)
			o.ReviewMinutes += weight * reviewMinutes * (1 + item.Impact)
		}
		if !hidden.defective {
			falseRejects.count(hidden.rejected)
		} else if item.Risk >= severeRisk {
			severe.count(hidden.rejected)
		}
	}
	for _, item := range r.pending {
		longest = max(longest, item.Age)
		if r.truths[item.ID].defective && item.Risk >= severeRisk {
			severe.count(false)
		}
	}
	var debt, fanOut average
	for t := len(r.debts) * 3 / 4; t < len(r.debts); t++ {
		debt.add(r.debts[t])
		fanOut.add(r.fanOuts[t])
	}
	o.Verified += weight * wait.n
	o.Accepted += weight * escaped.n / float64(len(r.debts))
	o.Pending += weight * float64(len(r.pending))
	o.Debt += weight * r.debts[len(r.debts)-1]
	o.SettledDebt += weight * debt.mean()
	o.MeanWait += weight * wait.mean()
	o.MaxWait += weight * float64(longest)
	o.Escaped += weight * escaped.mean()
	o.FalseRejects += weight * falseRejects.mean()
	o.SevereCaught += weight * severe.mean()
	o.Diversity += weight * diversity.mean()
	o.FanOut += weight * fanOut.mean()
	o.Swing += weight * fanOut.deviation()
}

type average struct{ n, sum, squares float64 }

func (a *average) add(x float64) { a.n, a.sum, a.squares = a.n+1, a.sum+x, a.squares+x*x }

func (a *average) count(happened bool) {
	if happened {
		a.add(1)
	} else {
		a.add(0)
	}
}

func (a *average) mean() float64 { return a.sum / max(a.n, 1) }

func (a *average) deviation() float64 {
	return math.Sqrt(max(a.squares/max(a.n, 1)-a.mean()*a.mean(), 0))
}
