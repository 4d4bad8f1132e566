package queues

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// Policy is an order of checks, a way to run them and a way to set fan-out.
type Policy struct {
	Name     string
	order    order
	verifier func() verifier
	control  func(fanOut int) controller
}

type order = func(a, b backpressure.Item) int

// verifier returns the items that one window finishes.
type verifier func(pending []backpressure.Item, capacity float64, by order) ([]backpressure.Item, error)

// controller returns the fan-out for the window after the one that it is told of.
type controller func(backpressure.Window) (int, error)

// Policies lists all that are compared. The last is what nodes run, and the one
// before it tells the effect of their pacing from that of their running on.
var Policies = []Policy{
	{"fifo", firstCome, windowed, fixed},
	{"highest-risk", highestRisk, windowed, fixed},
	{"cheapest", cheapest, windowed, fixed},
	{"rwvb", backpressure.Compare, windowed, fixed},
	{"rwvb-fan-out", backpressure.Compare, windowed, published},
	{"aimd", backpressure.Compare, windowed, aimd},
	{"paced", backpressure.Compare, windowed, paced},
	{"qedmesh", backpressure.Compare, continuous, paced},
}

// fixedPolicies is how many of the policies, from the first, leave fan-out alone.
const fixedPolicies = 4

// windowed starts only what it can finish within the window.
func windowed() verifier { return backpressure.Fill }

// continuous is a node's worker: when it is free it takes the first item in
// line, and a check runs on across a window's end. The item stays pending, at
// its full debt, until it is finished.
func continuous() verifier {
	var current uint64
	var spent float64 // on current, in earlier windows
	return func(pending []backpressure.Item, capacity float64, by order) ([]backpressure.Item, error) {
		line := slices.SortedFunc(slices.Values(pending), by)
		if spent > 0 {
			i := slices.IndexFunc(line, func(item backpressure.Item) bool { return item.ID == current })
			line = slices.Concat(line[i:i+1], line[:i], line[i+1:])
		}
		left := capacity + spent
		for i, item := range line {
			if item.Cost > left {
				current, spent = item.ID, left
				return line[:i], nil
			}
			left -= item.Cost
		}
		spent = 0
		return line, nil
	}
}

func paced(int) controller { return new(backpressure.Pacer).Next }

func firstCome(a, b backpressure.Item) int { return cmp.Compare(a.ID, b.ID) }

func highestRisk(a, b backpressure.Item) int {
	return cmp.Or(cmp.Compare(b.Risk*(1+b.Impact), a.Risk*(1+a.Impact)), firstCome(a, b))
}

func cheapest(a, b backpressure.Item) int {
	return cmp.Or(cmp.Compare(a.Cost, b.Cost), firstCome(a, b))
}

func fixed(fanOut int) controller {
	return func(backpressure.Window) (int, error) { return fanOut, nil }
}

func published(fanOut int) controller {
	return func(w backpressure.Window) (_ int, err error) {
		fanOut, err = backpressure.NextFanOut(fanOut, w.Debt, w.Capacity)
		return fanOut, err
	}
}

// aimd is TCP's rule, with the high watermark for a lost packet: halve above it, else add one.
func aimd(fanOut int) controller {
	return func(w backpressure.Window) (int, error) {
		if w.Debt/w.Capacity > backpressure.Reference.High {
			fanOut = max(fanOut/2, backpressure.MinFanOut)
		} else {
			fanOut = min(fanOut+1, backpressure.MaxFanOut)
		}
		return fanOut, nil
	}
}
