package backpressure

import (
	"errors"
	"math"
)

// The bounds of fan-out, which is the number of attempts started in one window.
const (
	MinFanOut = 1
	MaxFanOut = 32
)

// Watermarks bound the load, which is debt over one window's capacity, at which
// fan-out is left alone. Rate is how hard it responds beyond them.
type Watermarks struct{ Low, High, Rate float64 }

// Reference holds the model's published watermarks.
var Reference = Watermarks{Low: 0.6, High: 1.2, Rate: 0.6}

// Default holds the watermarks of a Pacer.
var Default = Watermarks{Low: 0.3, High: 0.4, Rate: 0.3}

// factor is what a load multiplies fan-out by.
func (w Watermarks) factor(load float64) float64 {
	return math.Exp(w.Rate * (min(max(load, w.Low), w.High) - load))
}

func loadOf(debt, capacity float64) (float64, error) {
	return debt / capacity, errors.Join(within("debt", debt, 0, math.MaxFloat64), within("capacity", capacity, epsilon, largest))
}

// NextFanOut is the published control law, which scales the last fan-out. Its
// corrections compound, so it overshoots when their effect shows late.
func NextFanOut(fanOut int, debt, capacity float64) (int, error) {
	load, err := loadOf(debt, capacity)
	if err := errors.Join(err, within("fan-out", float64(fanOut), MinFanOut, MaxFanOut)); err != nil {
		return 0, err
	}
	round := math.Floor
	if load < Reference.Low {
		round = math.Ceil
	}
	return int(min(max(round(float64(fanOut)*Reference.factor(load)), MinFanOut), MaxFanOut)), nil
}

// Window is what was measured in one window.
type Window struct {
	Capacity float64 // how much checking it had room for
	Attempts int     // how many were made
	Added    float64 // the cost of the checks that they led to
	Debt     float64 // of what is left waiting
}

// Pacer is the control law that nodes use. It scales the fan-out that would
// just fill the window, which it measures, instead of the last fan-out. Nothing
// compounds, so nothing has to be unwound. The zero Pacer is ready to use.
type Pacer struct {
	attempts, added float64 // decaying sums
	carry           float64 // the fraction of an attempt that rounding left over
}

// memory is the share of its sums that a Pacer keeps from one window to the next.
const memory = 0.98

// Next returns the fan-out for the window after w.
func (p *Pacer) Next(w Window) (int, error) {
	load, err := loadOf(w.Debt, w.Capacity)
	err = errors.Join(err, within("attempts", float64(w.Attempts), 0, largest), within("added cost", w.Added, 0, largest))
	if err != nil {
		return 0, err
	}
	p.attempts = memory*p.attempts + float64(w.Attempts)
	p.added = memory*p.added + w.Added
	balanced := float64(MaxFanOut)
	if p.added > epsilon {
		balanced = min(balanced, w.Capacity*p.attempts/p.added)
	}
	whole, carry := math.Modf(min(max(balanced*Default.factor(load), MinFanOut), MaxFanOut) + p.carry)
	p.carry = carry
	return int(whole), nil
}
