// Package backpressure owns the arithmetic that keeps proving in step with
// checking: what an unchecked item owes, which items are checked first, and how
// many attempts may start. It is pure. The model is the risk-weighted
// verification backpressure (RWVB) of the idkmesh project.
package backpressure

import (
	"errors"
	"fmt"
	"math"
)

// The model's constants. Ages are in windows.
const (
	diversityWeight  = 0.75
	uncertaintyFloor = 0.25
	ageScale         = 10.0 // each such wait adds the item's first priority again
	maxAgeFactor     = 4.0
	epsilon          = 1e-9

	// MaxWait is the age from which an item goes before all younger ones.
	MaxWait = 30
)

// Item is one check that is waiting.
type Item struct {
	ID          uint64  // breaks ties, lower first
	Risk        float64 // how bad it is if the item is wrong, from 0 to 1
	Uncertainty float64 // how little is known of it, from 0 to 1
	Diversity   float64 // how independent the evidence so far is, from 0 to 1
	Impact      float64 // how much rests on it
	Cost        float64 // in the unit of a window's capacity
	Age         int
}

// Validate refuses an item with an input that is out of range, infinite or NaN.
func (i Item) Validate() error {
	return errors.Join(
		within("risk", i.Risk, 0, 1),
		within("uncertainty", i.Uncertainty, 0, 1),
		within("diversity", i.Diversity, 0, 1),
		within("impact", i.Impact, 0, largest),
		within("cost", i.Cost, epsilon, largest),
		within("age", float64(i.Age), 0, math.MaxInt))
}

// largest bounds unbounded inputs, so that no product or sum of them overflows.
const largest = 1e30

func within(name string, value, low, high float64) error {
	if value >= low && value <= high { // false for NaN
		return nil
	}
	return fmt.Errorf("%s is %v, outside %v to %v", name, value, low, high)
}

func (i Item) weight() float64 {
	return i.Risk * max(i.Uncertainty, uncertaintyFloor) * (1 + i.Impact) * (1 + diversityWeight*(1-i.Diversity))
}

// Debt is the checking that the item still needs, weighted by its risk.
func (i Item) Debt() float64 { return i.weight() * i.Cost }

// Priority is the risk that checking the item clears per unit of cost. It grows with age.
func (i Item) Priority() float64 {
	return i.weight() * min(1+float64(i.Age)/ageScale, maxAgeFactor) / i.Cost
}

// Debt sums the items' debts.
func Debt(items []Item) (total float64) {
	for _, item := range items {
		total += item.Debt()
	}
	return total
}
