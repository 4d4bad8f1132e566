package eval

import (
	"math/rand/v2"
	"slices"
)

// Statement is a closed proposition, with the code that it needs.
type Statement struct {
	Code    Code     `json:"code"`
	Claim   Ref      `json:"claim"`
	Binders []Binder `json:"binders"` // its leading ones
}

// Binder is a variable or a hypothesis of a statement.
type Binder struct {
	Hypothesis bool `json:"hypothesis"`
	// Fixed is what stands for a type or an instance, as source. The claim lacks such a binder.
	Fixed string `json:"fixed"`
}

// Counterexample holds values at which a statement is false.
type Counterexample struct {
	// Arguments are all that the statement takes, as source. Those that are hypotheses are empty.
	Arguments []string
	// Certain is unset if a quantifier inside the statement was only sampled.
	Certain bool
	// Real is set if the statement is about numbers that the kernel cannot evaluate.
	Real bool
}

const (
	// reach is how many values an unbounded quantifier is tried at, and closedReach if that is all there is to try.
	reach, closedReach = 14, 60
	// maxGuessedSize is the size past which a witness that exists is too likely to lie out of reach.
	maxGuessedSize = 3
	// maxScale bounds the size of random inputs. It grows by one after each roundsPerScale of them.
	maxScale, roundsPerScale = 24, 5000
	// One test may take this part of the effort.
	testsPerEffort = 8
	// printing is the fuel for writing a counterexample.
	printing Steps = 100_000
)

// finder is one search for a counterexample.
type finder struct {
	*Machine
	statement Statement
	fuel      Steps // for each test
	guess     *Counterexample
}

// Find looks for a counterexample: first among all small inputs, and then among random larger ones. It returns nil
// if it has none after about so many steps. The statement's code must have been loaded.
func (m *Machine) Find(statement Statement, effort Steps) *Counterexample {
	if m.closed(statement.Claim) == nil {
		return nil
	}
	f := &finder{Machine: m, statement: statement, fuel: effort / testsPerEffort}
	m.reach = reach
	if !slices.ContainsFunc(statement.Binders, func(b Binder) bool { return b.Fixed == "" && !b.Hypothesis }) {
		f.fuel, m.reach = effort, closedReach
	}
	start := m.spent
	var failing []choice
	found, decided := false, 0
	test := func(c *choices) {
		support := f.test(c)
		decided += tagOf(support != undecided)
		if support == yes {
			failing, found = c.tape[:c.read], true
		}
	}
	// What cannot be evaluated at any of the first inputs is hardly worth more of them.
	const patience = 200
	tests := 0
	exhausted := enumerate(func(c *choices, _ int64) bool {
		test(c)
		tests++
		return !found && m.spent-start < effort/3 && (decided > 0 || tests < patience)
	})
	random, notable := rand.New(rand.NewPCG(1+m.Seed, uint64(effort))), m.numerals(statement.Claim) //nolint:gosec // the same inputs on every machine
	for round := 0; !found && !exhausted && decided > 0 && m.spent-start < effort; round++ {
		test(&choices{random: random, notable: notable, rare: random.Uint64() * uint64(round%2), scale: 2 + round%min(4+round/16, maxScale+round/roundsPerScale)})
	}
	if !found {
		return f.guess
	}
	start = m.spent
	return f.written(shrink(failing, func(tape []choice) ([]choice, bool) {
		c := &choices{tape: tape}
		fails := m.spent-start < effort && f.test(c) == yes
		return c.tape[:c.read], fails
	}), true)
}

// test returns how well the inputs on a tape refute the statement, and keeps the first good guess.
func (f *finder) test(c *choices) truth {
	hypotheses, conclusion, _ := f.run(c)
	support := min(hypotheses, -conclusion)
	if support == likely && f.guess == nil && (conclusion == no || c.size() <= maxGuessedSize) {
		f.guess = f.written(slices.Clone(c.tape[:c.read]), false)
	}
	return support
}

// argument is the value of a binder.
type argument struct{ domain, value *value }

// start begins a test.
func (f *finder) start(c *choices) { f.choices, f.limit, f.spent = c, f.spent+f.fuel, f.spent+1 }

func (f *finder) run(c *choices) (hypotheses, conclusion truth, arguments []argument) {
	f.start(c)
	finished := f.try(func() {
		var claim *value
		hypotheses, claim, arguments = f.bind()
		if hypotheses > undecided {
			conclusion = f.holds(claim)
		}
		if conclusion < undecided { // a type may have no value at all
			f.completeAll(arguments)
		}
	})
	if !finished {
		return undecided, undecided, nil
	}
	return hypotheses, conclusion, arguments
}

// bind gives the statement's variables inputs, and tests its hypotheses until one fails.
func (f *finder) bind() (hypotheses truth, conclusion *value, arguments []argument) {
	hypotheses, conclusion = yes, f.closed(f.statement.Claim)
	for _, binder := range f.statement.Binders {
		if binder.Fixed != "" || hypotheses <= undecided {
			continue
		}
		next := argument{f.expect(forallKind, conclusion).domain(), erased}
		if binder.Hypothesis {
			hypotheses = min(hypotheses, f.assume(next.domain, arguments))
		} else {
			next.value = f.input(next.domain, sized(f.choices.scale))
		}
		arguments, conclusion = append(arguments, next), conclusion.instantiate(next.value)
	}
	return hypotheses, conclusion, arguments
}

func (f *finder) completeAll(arguments []argument) {
	for _, a := range arguments {
		f.complete(a.value)
	}
}

// assume tests a hypothesis. If it equates a variable that is yet to be chosen with a term, it makes that hold.
func (f *finder) assume(hypothesis *value, arguments []argument) truth {
	isOpen := func(x *value) bool {
		return x.kind == inputKind && slices.ContainsFunc(arguments, func(a argument) bool { return a.value == x })
	}
	if f.force(hypothesis).kind == typeKind && hypothesis.head.Name == "Eq" {
		x, term := field(hypothesis.args, 1), field(hypothesis.args, 2)
		if !isOpen(x) {
			x, term = term, x
		}
		if isOpen(x) && f.force(field(hypothesis.args, 0)).kind == typeKind {
			f.complete(term)
			if isOpen(x) {
				*x = *term
			}
		}
	}
	return f.holds(hypothesis)
}

// written returns the counterexample on a tape, or nil if it cannot be written.
func (f *finder) written(tape []choice, certain bool) *Counterexample {
	_, _, arguments := f.run(&choices{tape: tape})
	found := &Counterexample{Certain: certain}
	found.Real = slices.ContainsFunc(f.constants, func(c *constant) bool { return c.Name == "Real" || c.Name == "Complex" })
	f.limit = f.spent + printing
	finished := f.try(func() {
		for _, binder := range f.statement.Binders {
			text := binder.Fixed
			if text == "" {
				require(len(arguments) > 0)
				if !binder.Hypothesis {
					text = f.source(arguments[0].domain, arguments[0].value)
				}
				arguments = arguments[1:]
			}
			found.Arguments = append(found.Arguments, text)
		}
	})
	if !finished {
		return nil
	}
	return found
}

// numerals returns the numbers that are written in a claim, and in the first definitions under it.
func (m *Machine) numerals(claim Ref) []int64 {
	const definitions = 400 // nodes
	all := []int64{1}
	for _, n := range m.nodes[:min(int(claim)+definitions, len(m.nodes))] {
		if n.op == opNumber && !slices.Contains(all, n.shared.n) {
			all = append(all, n.shared.n)
		}
	}
	return all
}
