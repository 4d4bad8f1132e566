package eval

import (
	"math/rand/v2"
	"slices"
)

// Loop is a claim about what a recursive function returns when it is started at some values, with guesses at its invariant.
type Loop struct {
	// Statement concludes in a conjunction: `first = first` for the call in the goal, and then, each for all
	// states, `call = call`, the claim about that call, and the guesses.
	Statement Statement `json:"statement"`
	Function  string    `json:"function"`
	Arity     int       `json:"arity"`
	Changing  []int     `json:"changing"` // the places of the arguments that make up the state
	// Framed says that the first guess is part of every invariant, as the others mean nothing without it.
	Framed bool `json:"framed"`
}

// run is the states that the loop goes through on one input.
type run struct {
	call, claim *value
	guesses     []*value
	states      [][]*value
}

// observation is what holds in a state, which need not be one that the loop reaches.
type observation struct {
	holds, next []int // the guesses that hold in it, and in the state after it
	exits       bool
	claim       bool
}

// watcher runs a loop and records its states.
type watcher struct {
	finder
	random *rand.Rand
	trace  [][]*value
	// fixed holds the arguments before the state in the first call of the trace. They tell a loop from another inside it.
	fixed []*value
}

// Invariants returns sets of guesses, by their places, that hold on all runs, that each round seems to keep, and that
// seem to imply the claim. The first is as small as it can be. The machine must have loaded the loop's code and no other.
func (m *Machine) Invariants(loop Loop, effort Steps) [][]int {
	const fuel, maxRuns, maxStates = 20_000, 80, 2500
	w := &watcher{finder: finder{Machine: m, statement: loop.Statement, fuel: fuel}, random: rand.New(rand.NewPCG(1, 2))} //nolint:gosec // the same inputs on every machine
	if m.closed(loop.Statement.Claim) == nil || !w.watch(loop) {
		return nil
	}
	m.reach = reach
	start := m.spent
	var runs []run
	var kept []int
	for round := 0; len(runs) < maxRuns && m.spent-start < effort/2; round++ {
		r, ok := w.record(2 + round%(7+round/100))
		if !ok {
			continue
		}
		for i := 0; len(runs) == 0 && i < len(r.guesses); i++ {
			kept = append(kept, i)
		}
		runs = append(runs, r)
		for _, state := range r.states {
			kept = w.holding(r, state, kept)
		}
	}
	var seen []observation
	for len(runs) > 0 && len(seen) < maxStates && m.spent-start < effort {
		r := runs[w.random.IntN(len(runs))]
		if o, ok := w.observe(r, kept, loop.Framed); ok {
			seen = append(seen, o)
		}
	}
	return choose(kept, seen, tagOf(loop.Framed))
}

// watch makes each call of the loop add its state to the trace.
func (w *watcher) watch(loop Loop) bool {
	i := slices.IndexFunc(w.constants, func(c *constant) bool { return c.Name == loop.Function })
	if i < 0 || len(loop.Changing) == 0 || slices.Min(loop.Changing) < 0 || slices.Max(loop.Changing) >= loop.Arity {
		return false
	}
	function := w.constants[i].value
	recording := &constant{arity: loop.Arity, primitive: primitive{run: func(m *Machine, arguments []*value) *value {
		var state []*value
		for _, place := range loop.Changing {
			state = append(state, arguments[place])
		}
		if len(w.trace) == 0 {
			w.fixed = arguments[:loop.Changing[0]]
		}
		if slices.Equal(w.fixed, arguments[:loop.Changing[0]]) {
			w.trace = append(w.trace, state)
		}
		return m.apply(function, arguments...)
	}}}
	w.constants[i].value = &value{kind: partialKind, head: recording}
	return true
}

// record runs the loop on a random input that meets the hypotheses.
func (w *watcher) record(scale int) (r run, ok bool) {
	w.start(&choices{random: w.random, scale: scale})
	ok = w.try(func() {
		hypotheses, conclusion, arguments := w.bind()
		require(hypotheses > undecided)
		w.completeAll(arguments)
		var parts []*value
		for ; w.expect(typeKind, conclusion).head.Name == "And"; conclusion = field(conclusion.args, 1) {
			parts = append(parts, field(conclusion.args, 0))
		}
		require(len(parts) >= 3)
		r = run{call: parts[1], claim: parts[2], guesses: parts[3:], states: w.states(parts[0])}
	})
	return r, ok && len(r.states) > 0
}

// states evaluates the left side of an equation, and returns the states on the way.
func (w *watcher) states(equation *value) [][]*value {
	w.trace = nil
	w.complete(field(w.expect(typeKind, equation).args, 1))
	return w.trace
}

// at applies a claim about all states to one.
func (w *watcher) at(claim *value, state []*value) *value {
	w.limit = w.spent + w.fuel
	for _, x := range state {
		claim = w.expect(forallKind, claim).instantiate(x)
	}
	return claim
}

// holding returns those of some guesses that hold in a state.
func (w *watcher) holding(r run, state []*value, guesses []int) []int {
	return slices.DeleteFunc(slices.Clone(guesses), func(i int) bool {
		return !w.try(func() { require(i < len(r.guesses) && w.holds(w.at(r.guesses[i], state)) > undecided) })
	})
}

// observe looks at a state that is near one of a run's.
func (w *watcher) observe(r run, guesses []int, framed bool) (o observation, ok bool) {
	w.start(&choices{random: w.random})
	ok = w.try(func() {
		state := slices.Clone(r.states[w.random.IntN(len(r.states))])
		for range 1 + w.random.IntN(3) {
			i := w.random.IntN(len(state))
			state[i] = w.vary(w.expect(forallKind, w.at(r.call, state[:i])).domain(), state[i], r.states[w.random.IntN(len(r.states))][i])
		}
		require(!framed || len(w.holding(r, state, []int{0})) > 0)
		after := w.states(w.at(r.call, state))
		o = observation{holds: w.holding(r, state, guesses), exits: len(after) < 2}
		if o.exits {
			o.claim = w.holds(w.at(r.claim, state)) >= undecided
		} else {
			o.next = w.holding(r, after[1], guesses)
		}
	})
	return o, ok
}

// vary returns a value near v, or the other one, or any.
func (w *watcher) vary(t, v, other *value) *value {
	w.expect(typeKind, t)
	switch luck := w.random.IntN(4); {
	case luck == 0:
		return other
	case luck == 1:
	case t.head.Name == "Nat" || t.head.Name == "Int":
		step := number(int64(1 + w.random.IntN(2)))
		if luck == 2 && w.compare(v, step) >= 0 {
			return w.subtract(v, step)
		}
		return w.add(v, step)
	case t.head.Name == "Prod" || t.head.Name == "MProd":
		i, fields := w.random.IntN(2), []*value{field(w.force(v).args, 0), field(v.args, 1)}
		fields[i] = w.vary(field(t.args, i), fields[i], field(w.force(other).args, i))
		return data(0, fields...)
	case t.head.Name == "List" || t.head.Name == "Array":
		elements := w.elements(v)
		from := w.random.IntN(len(elements) + 1)
		to := min(from+w.random.IntN(2), len(elements))
		fresh := []*value{w.input(field(t.args, 0), sized(4))}
		return w.complete(listOf(slices.Replace(elements, from, to, fresh[:min(w.random.IntN(4), 1)]...)))
	}
	return w.complete(w.input(t, sized(5)))
}

func includes(all, some []int) bool {
	return !slices.ContainsFunc(some, func(i int) bool { return !slices.Contains(all, i) })
}

// choose drops the guesses that a round does not keep, as Houdini does, and then those that the claim can do without.
// The first few are required.
func choose(kept []int, seen []observation, required int) [][]int {
	for size := -1; size != len(kept); {
		size = len(kept)
		for _, o := range seen {
			if !o.exits && includes(o.holds, kept) {
				kept = slices.DeleteFunc(kept, func(i int) bool { return !slices.Contains(o.next, i) })
			}
		}
	}
	suffices := func(invariant []int) bool {
		return !slices.ContainsFunc(seen, func(o observation) bool {
			return includes(o.holds, invariant) && (o.exits && !o.claim || !o.exits && !includes(o.next, invariant))
		})
	}
	if len(seen) == 0 || !suffices(kept) {
		return nil
	}
	least := slices.Clone(kept)
	for i := len(least) - 1; i >= required; i-- {
		if rest := slices.Delete(slices.Clone(least), i, i+1); suffices(rest) {
			least = rest
		}
	}
	return slices.CompactFunc([][]int{least, kept}, slices.Equal)
}
