package eval

import (
	"math/rand/v2"
	"slices"
)

// choices is the tape from which inputs are made. Choice 0 is always the simplest. Past its end
// a tape goes on with zeros, or at random. One generator so serves to list, to sample and to shrink.
type choices struct {
	tape   []choice
	read   int
	random *rand.Rand
	scale  int // how large random inputs are
	// notable holds numbers that random inputs should come near.
	notable []int64
	// rare has a bit set for each place of a constructor that random inputs mostly do without. Some
	// counterexamples are made of a few kinds of part only, and an even mix hardly ever is.
	rare uint64
}

type choice struct {
	taken, options int64
	// graded says that a later option is a larger one. Otherwise all but the first have size 1.
	graded bool
}

func (c choice) size() int64 {
	if c.graded {
		return c.taken
	}
	return min(c.taken, 1)
}

// choose returns one of so many options. draw is asked only for a random choice.
func (c *choices) choose(options int64, graded bool, draw func(*rand.Rand) int64) int64 {
	require(options > 0)
	if c.read == len(c.tape) {
		c.tape = append(c.tape, choice{})
		if c.random != nil {
			c.tape[c.read].taken = draw(c.random) % options
		}
	}
	next := &c.tape[c.read]
	*next = choice{min(next.taken, options-1), options, graded}
	c.read++
	return next.taken
}

// uniform is a choice among a few equals.
func (c *choices) uniform(options int) int {
	return int(c.choose(int64(options), false, func(r *rand.Rand) int64 { return r.Int64N(int64(options)) }))
}

func (c *choices) size() (total int64) {
	for _, choice := range c.tape[:c.read] {
		total += choice.size()
	}
	return total
}

// advance moves on to the next tape whose size is at most bound, and reports whether there is one.
// It sets cut if it passes over a larger one.
func (c *choices) advance(bound int64, cut *bool) bool {
	total := c.size()
	for i := c.read - 1; i >= 0; i-- {
		next := c.tape[i]
		total -= next.size()
		next.taken++
		if next.taken == next.options {
			continue
		}
		if total+next.size() <= bound {
			c.tape, c.read = append(c.tape[:i], next), 0
			return true
		}
		*cut = true
	}
	return false
}

// enumerate calls visit with ever larger tapes while it returns true, and reports whether it came to their end.
// Each round goes through the smaller tapes again, and visit is told the size up to which it has seen them.
func enumerate(visit func(c *choices, seen int64) bool) (exhausted bool) {
	seen, before := int64(-1), 0
	for bound := int64(0); ; {
		c, cut, count := &choices{}, false, 0
		for more := true; more; more = c.advance(bound, &cut) {
			count++
			if !visit(c, seen) {
				return false
			}
		}
		if !cut {
			return true
		}
		seen, bound = bound, bound+1
		if 2*count < 3*before { // the rounds grow slowly, so repeating them would be most of the work
			bound += bound / 4
		}
		before = count
	}
}

// shrink returns the simplest tape that it can reach from one that fails. fails returns the part of a tape that it has read.
func shrink(tape []choice, fails func([]choice) ([]choice, bool)) []choice {
	try := func(candidate []choice) bool {
		read, ok := fails(candidate)
		ok = ok && isSimpler(read, tape)
		if ok {
			tape = read
		}
		return ok
	}
	for progress := true; progress; {
		before := tape
		for i := 0; i < len(tape); i++ {
			for width := 1; width <= 4 && i+width <= len(tape); {
				if !try(slices.Delete(slices.Clone(tape), i, i+width)) {
					width++
				}
			}
			for low := int64(0); i < len(tape) && low < tape[i].taken; {
				candidate := slices.Clone(tape)
				candidate[i].taken = low
				if low > 0 {
					candidate[i].taken += (tape[i].taken - low) / 2
				}
				taken := candidate[i].taken
				if !try(candidate) {
					low = taken + 1
				}
			}
		}
		progress = isSimpler(tape, before)
	}
	return tape
}

func isSimpler(a, b []choice) bool {
	if len(a) != len(b) {
		return len(a) < len(b)
	}
	return slices.CompareFunc(a, b, func(x, y choice) int { return int(min(max(x.taken-y.taken, -1), 1)) }) < 0
}
