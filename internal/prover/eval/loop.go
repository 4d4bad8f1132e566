package eval

import (
	"math/rand/v2"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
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
	inputs      choices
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
	framed bool
	runs   []run
	trace  [][]*value
	// fixed holds the arguments before the state in the first call of the trace. They tell a loop from another inside it.
	fixed []*value
}

// Invariants returns sets of guesses, by their places, that hold on all runs, that each round seems to keep, and that
// seem to imply the claim. The first is as small as it can be. The machine must have loaded the loop's code and no other.
func (m *Machine) Invariants(loop Loop, effort Steps) [][]int {
	const fuel, maxStates = 20_000, 1000
	w := &watcher{finder: finder{Machine: m, statement: loop.Statement, fuel: fuel}, random: rand.New(rand.NewPCG(1, 2)), framed: loop.Framed} //nolint:gosec // the same inputs on every machine
	if m.closed(loop.Statement.Claim) == nil || !w.watch(loop) {
		return nil
	}
	m.reach = reach
	start := m.spent
	kept := w.gather(start + effort/4)
	var seen []observation
	for len(w.runs) > 0 && len(seen) < maxStates && m.spent-start < effort/2 {
		if r, state, ok := w.nearState(); ok {
			if o, ok := w.observe(r, state, kept); ok {
				seen = append(seen, o)
			}
		}
	}
	// Few of those states put the smallest set to the test, so the rest of the effort goes on that.
	chosen := choose(kept, seen, tagOf(loop.Framed))
	for chosen != nil && m.spent-start < effort {
		r, state, ok := w.nearState()
		if !ok || slices.ContainsFunc(chosen[0], func(i int) bool { return !w.holdsIn(r, state, i) }) {
			continue
		}
		if o, ok := w.observe(r, state, chosen[0]); ok && o.refutes(chosen[0]) {
			o, ok := w.observe(r, state, kept)
			// A state that rules out every set more likely shows that a quantifier was only sampled.
			if better := choose(kept, append(seen, o), tagOf(loop.Framed)); ok && better != nil {
				seen, chosen = append(seen, o), better
			}
		}
	}
	return chosen
}

// gather records runs, and returns the guesses that hold in all of their states.
func (w *watcher) gather(until Steps) (kept []int) {
	const maxRuns = 80
	for round := 0; len(w.runs) < maxRuns && w.spent < until; round++ {
		inputs := &choices{random: w.random, scale: 2 + round%(7+round/100)}
		if len(w.runs) > 0 && round%3 == 0 { // few random inputs are sorted, say, but their neighbours often are
			inputs = w.nearInputs(w.longRun())
		}
		r, ok := w.record(inputs)
		if !ok {
			continue
		}
		for i := 0; len(w.runs) == 0 && i < len(r.guesses); i++ {
			kept = append(kept, i)
		}
		w.runs = append(w.runs, r)
		for _, state := range r.states {
			kept = w.holding(r, state, kept)
		}
	}
	return kept
}

// longRun returns the longer of two runs, as a loop that ends at once shows little.
func (w *watcher) longRun() run {
	a, b := w.runs[w.random.IntN(len(w.runs))], w.runs[w.random.IntN(len(w.runs))]
	if len(b.states) > len(a.states) {
		return b
	}
	return a
}

// nearInputs returns those of a run, with one choice made otherwise.
func (w *watcher) nearInputs(r run) *choices {
	tape := slices.Clone(r.inputs.tape)
	if len(tape) > 0 {
		c := &tape[w.random.IntN(len(tape))]
		c.taken = w.random.Int64N(min(c.options, c.taken+3))
	}
	return &choices{tape: tape, random: w.random, scale: r.inputs.scale}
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

// record runs the loop, if the inputs meet the hypotheses.
func (w *watcher) record(inputs *choices) (r run, ok bool) {
	w.start(inputs)
	ok = w.try(func() {
		hypotheses, conclusion, arguments := w.bind()
		require(hypotheses > undecided)
		w.completeAll(arguments)
		made := choices{tape: slices.Clone(inputs.tape[:inputs.read]), scale: inputs.scale}
		var parts []*value
		for ; w.expect(typeKind, conclusion).head.Name == "And"; conclusion = field(conclusion.args, 1) {
			parts = append(parts, field(conclusion.args, 0))
		}
		require(len(parts) >= 3)
		r = run{inputs: made, call: parts[1], claim: parts[2], guesses: parts[3:], states: w.states(parts[0])}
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

func (w *watcher) holdsIn(r run, state []*value, guess int) bool {
	return w.try(func() { require(guess < len(r.guesses) && w.holds(w.at(r.guesses[guess], state)) > undecided) })
}

// holding returns those of some guesses that hold in a state.
func (w *watcher) holding(r run, state []*value, guesses []int) []int {
	return slices.DeleteFunc(slices.Clone(guesses), func(i int) bool { return !w.holdsIn(r, state, i) })
}

// nearState returns a state that is near one of a run's, or one that is taken over to a run on other inputs.
func (w *watcher) nearState() (r run, state []*value, ok bool) {
	r = w.longRun()
	state, changes := slices.Clone(r.states[w.random.IntN(len(r.states))]), 1+w.random.IntN(3)
	if w.random.IntN(4) == 0 {
		r, ok = w.record(w.nearInputs(r))
		if !ok {
			return r, nil, false
		}
		changes--
	}
	w.start(&choices{random: w.random})
	ok = w.try(func() {
		for range changes {
			i := w.random.IntN(len(state))
			state[i] = w.vary(w.expect(forallKind, w.at(r.call, state[:i])).domain(), state[i], r.states[w.random.IntN(len(r.states))][i])
		}
	})
	return r, state, ok && (!w.framed || w.holdsIn(r, state, 0))
}

// observe looks at a state, and at the one after it.
func (w *watcher) observe(r run, state []*value, guesses []int) (o observation, ok bool) {
	ok = w.try(func() {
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

// refutes reports whether an invariant holds in the state, and yet is lost in the next round or ends in a false claim.
func (o observation) refutes(invariant []int) bool {
	return lists.IsSubset(invariant, o.holds) && (o.exits && !o.claim || !o.exits && !lists.IsSubset(invariant, o.next))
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
		if luck == 2 { // a loop through a list only ever holds such a rest
			return listOf(elements[from:])
		}
		to := min(from+w.random.IntN(2), len(elements))
		fresh := []*value{w.input(field(t.args, 0), sized(4))}
		return w.complete(listOf(slices.Replace(elements, from, to, fresh[:min(w.random.IntN(4), 1)]...)))
	}
	return w.complete(w.input(t, sized(5)))
}

// choose drops the guesses that a round does not keep, as Houdini does, and then those that the claim can do without.
// The first few are required. A second set also has those that say something more.
func choose(kept []int, seen []observation, required int) [][]int {
	kept = slices.Clone(kept)
	for size := -1; size != len(kept); {
		size = len(kept)
		for _, o := range seen {
			if !o.exits && lists.IsSubset(kept, o.holds) {
				kept = slices.DeleteFunc(kept, func(i int) bool { return !slices.Contains(o.next, i) })
			}
		}
	}
	suffices := func(invariant []int) bool {
		return !slices.ContainsFunc(seen, func(o observation) bool { return o.refutes(invariant) })
	}
	if len(seen) == 0 || !suffices(kept) {
		return nil
	}
	least := without(kept, required, func(_ int, rest []int) bool { return suffices(rest) })
	independent := without(kept, required, func(guess int, rest []int) bool {
		return !slices.Contains(least, guess) && !slices.ContainsFunc(seen, func(o observation) bool { return lists.IsSubset(rest, o.holds) && !slices.Contains(o.holds, guess) })
	})
	return slices.CompactFunc([][]int{least, independent}, slices.Equal)
}

// without drops each guess that is needless beside the rest, the last first.
func without(guesses []int, required int, needless func(guess int, rest []int) bool) []int {
	for i := len(guesses) - 1; i >= required; i-- {
		if rest := slices.Delete(slices.Clone(guesses), i, i+1); needless(guesses[i], rest) {
			guesses = rest
		}
	}
	return guesses
}
