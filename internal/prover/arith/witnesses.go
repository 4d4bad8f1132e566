package arith

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
)

// existential is a target with its leading ∃s taken off.
type existential struct {
	unknowns []*Term
	body     *Term
}

func (g Goal) existential() existential {
	e := existential{body: g.Target}
	for e.body.Op == Exists {
		e.unknowns = append(e.unknowns, &Term{Op: Var, Sort: e.body.Sort, Text: e.body.Text})
		e.body = e.body.Args[0]
	}
	return e
}

// witnesses is the certificate of an existential target.
type witnesses struct {
	values []*Term
	proof  certificate // of what is said of them; if nil, that is left as a goal
}

func (c witnesses) write(s *script) {
	texts := make([]string, len(c.values))
	for i, value := range c.values {
		texts[i] = value.String()
	}
	if c.proof == nil {
		s.add("refine ⟨%s, ?_⟩", strings.Join(texts, ", "))
	} else {
		s.add("exact ⟨%s, by %s⟩", strings.Join(texts, ", "), s.inline(c.proof))
	}
}

func conjuncts(c *Term) []*Term {
	if c.Op == And {
		return append(conjuncts(c.Args[0]), conjuncts(c.Args[1])...)
	}
	return []*Term{c}
}

// exactWitnesses solves the equations of an existential target for its unknowns.
func exactWitnesses(g Goal) []result {
	e := g.existential()
	if len(e.unknowns) == 0 {
		return nil
	}
	chosen, body := make([]*Term, len(e.unknowns)), e.body
	for solved := true; solved && slices.Contains(chosen, nil); {
		solved = false
		for _, equation := range conjuncts(body) {
			values := g.solve(equation, e.unknowns)
			for i, unknown := range e.unknowns {
				if value := values[unknown]; value != nil {
					chosen[i], body, solved = value, body.substitute(unknown.Text, value), true
				}
			}
			if solved {
				break
			}
		}
	}
	switch {
	case slices.Contains(chosen, nil):
		return append(remainderInstead(e), residueWitnesses(e)...)
	case e.body.Op == Eq && !slices.ContainsFunc(chosen, isTruncated):
		return one("witness", Closes, witnesses{chosen, g.identity(body)})
	}
	return append(residueWitnesses(e), one("witness", Splits, witnesses{values: chosen})...)
}

func isTruncated(t *Term) bool { return t.Op == Sub && t.Sort == Nat }

// solve finds values for all the unknowns of one equation, if it is linear in them or quadratic in one.
func (g Goal) solve(equation *Term, unknowns []*Term) map[*Term]*Term {
	present := slices.DeleteFunc(slices.Clone(unknowns), func(x *Term) bool { return !equation.mentions(x.Text) })
	if equation.Op != Eq || len(present) == 0 {
		return nil
	}
	if x := present[0]; len(present) == 1 && equation.Args[0].String() == x.Text && !equation.Args[1].mentions(x.Text) {
		return map[*Term]*Term{x: equation.Args[1]}
	}
	r := newRing()
	rest, zeros := r.difference(equation), r.zeros(g.equations(equation.Args[0].Sort))
	var roots, coefficients []polynomial
	for _, x := range present {
		switch powers := rest.in(r.atom(x)); {
		case len(powers) == 2:
			rest, coefficients = powers[0], append(coefficients, powers[1])
		case len(powers) == 3 && len(present) == 1:
			roots = quadraticRoot(powers[2], powers[1], powers[0])
		default:
			return nil
		}
	}
	if len(coefficients) > 0 {
		roots = linearRoots(coefficients, rest, zeros, present[0].Sort)
	}
	values := map[*Term]*Term{}
	for i, root := range roots {
		value := r.truncated(root, present[i].Sort)
		if !r.fits(root, present[i].Sort) || slices.ContainsFunc(present, func(x *Term) bool { return value.mentions(x.Text) }) {
			return nil
		}
		values[present[i]] = value
	}
	return values
}

// truncated writes p in a sort, for Nat as a difference if need be.
func (r *ring) truncated(p polynomial, sort Sort) *Term {
	if positive, negative := p.signs(); sort == Nat && len(negative) > 0 {
		return apply(Sub, r.term(positive, Nat), r.term(negative, Nat))
	}
	return r.term(p, sort)
}

// linearRoots finds multiples of the coefficients that cancel rest.
func linearRoots(coefficients []polynomial, rest polynomial, zeros []polynomial, sort Sort) []polynomial {
	if m, c := coefficients[0].leading(); !sort.integral() && len(coefficients) == 1 && m == "" {
		return []polynomial{rest.negated().scaled(new(big.Rat).Inv(c))}
	}
	return express(rest.negated(), coefficients, zeros)
}

// quadraticRoot solves a x² + b x + c = 0.
func quadraticRoot(a, b, c polynomial) []polynomial {
	root, ok := b.times(b).minus(a.times(c).scaled(rational(4))).squareRoot()
	if !ok {
		return nil
	}
	if _, lead := a.leading(); lead.Sign() < 0 {
		root = root.negated()
	}
	twice := []polynomial{a.plus(a)}
	if roots := express(root.minus(b), twice, nil); roots != nil {
		return roots
	}
	return express(root.negated().minus(b), twice, nil)
}

// remainderInstead turns ∃ k, n = m * k + r, for numerals m and r, into a claim about n % m.
func remainderInstead(e existential) []result {
	k := e.unknowns[0]
	if len(e.unknowns) > 1 || e.body.Op != Eq || !k.Sort.integral() {
		return nil
	}
	number, form := e.body.Args[0], e.body.Args[1]
	if number.mentions(k.Text) {
		number, form = form, number
	}
	r := newRing()
	powers := r.polynomial(form).in(r.atom(k))
	if number.mentions(k.Text) || number.Sort != k.Sort || len(powers) != 2 || powers[0].degree()+powers[1].degree() > 0 {
		return nil
	}
	m, rest := powers[1].coefficient(""), powers[0].coefficient("")
	if rest.Sign() < 0 || rest.Cmp(m) >= 0 {
		return nil
	}
	return one("remainder", Simplifies, remainder{number, numeral(k.Sort, m.Num()), numeral(k.Sort, rest.Num())})
}

// residueWitnesses solves ∃ a b, n = p * a + q * b over Nat, for coprime numerals p < q. The least b is the one
// that makes n - q * b a multiple of p.
func residueWitnesses(e existential) []result {
	if len(e.unknowns) != 2 || e.body.Op != Eq || e.body.Args[0].Sort != Nat {
		return nil
	}
	r := newRing()
	rest := r.difference(e.body)
	var factors []*big.Int
	for _, x := range e.unknowns {
		powers := rest.in(r.atom(x))
		if len(powers) != 2 || powers[1].degree() > 0 || x.Sort != Nat {
			return nil
		}
		rest, factors = powers[0], append(factors, powers[1].coefficient("").Num())
	}
	if factors[0].Sign() != factors[1].Sign() {
		return nil
	}
	if factors[0].Sign() > 0 {
		rest = rest.negated()
	}
	p, q := new(big.Int).Abs(factors[0]), new(big.Int).Abs(factors[1])
	swapped := p.Cmp(q) > 0
	if swapped {
		p, q = q, p
	}
	inverse := new(big.Int).ModInverse(q, p)
	if inverse == nil {
		return nil
	}
	n := r.truncated(rest, Nat)
	b := apply(Mod, apply(Mul, numeral(Nat, inverse), n), numeral(Nat, p))
	values := []*Term{apply(Div, apply(Sub, n, apply(Mul, numeral(Nat, q), b)), numeral(Nat, p)), b}
	if swapped {
		slices.Reverse(values)
	}
	return one("witness", Splits, witnesses{values: values})
}

// remainder gives the witness of ∃ k, number = modulus * k + rest, provided that rest is the remainder.
type remainder struct{ number, modulus, rest *Term }

func (c remainder) write(s *script) {
	s.add("suffices %v from ⟨%v, by omega⟩", claim(Eq, apply(Mod, c.number, c.modulus), c.rest), apply(Div, c.number, c.modulus))
}

const (
	maxGuesses = 20_000
	maxSamples = 12
	// Samples are drawn from a box with this many points.
	sampleSpace = 1500
)

// smallWitnesses tries numerals for the unknowns of a target without variables, and
// else short terms, at values that satisfy the hypotheses.
func smallWitnesses(g Goal) []result {
	e := g.existential()
	if len(e.unknowns) == 0 || e.body.has(Exists, Forall, Unknown) {
		return nil
	}
	leaves := slices.DeleteFunc(find(isLeaf, e.body), func(leaf *Term) bool {
		return slices.ContainsFunc(e.unknowns, func(x *Term) bool { return x.Text == leaf.Text })
	})
	chosen := make([]*Term, len(e.unknowns))
	if len(leaves) == 0 {
		at := point{}
		for points := 10; points <= 2*maxGuesses; points *= 8 {
			if !at.everywhere(g.around(e.unknowns, points), func() bool { return at.truth(e.body) != yes }) {
				for i, x := range e.unknowns {
					chosen[i] = fraction(x.Sort, at[x.Text])
				}
				return []result{{"small witness", Closes, witnesses{chosen, evaluated{e.body}}}, {"small witness", Splits, witnesses{values: chosen}}}
			}
		}
		return nil
	}
	samples, guesses := g.samples(leaves), 0
	var choose func(i, among int) bool
	choose = func(i, among int) bool {
		if i == len(e.unknowns) {
			guesses++
			return !slices.ContainsFunc(samples, func(at point) bool {
				for j, x := range e.unknowns {
					at[x.Text] = at.value(chosen[j])
				}
				return at.truth(e.body) != yes
			})
		}
		terms := shortTerms(leaves, e.unknowns[i].Sort)
		return slices.ContainsFunc(terms[:min(among, len(terms))], func(t *Term) bool {
			chosen[i] = t
			return guesses < maxGuesses && choose(i+1, among)
		})
	}
	for _, among := range []int{4, 12, 36, maxGuesses} {
		if len(samples) > 0 && choose(0, among) {
			return one("small witness", Splits, witnesses{values: chosen})
		}
	}
	return nil
}

// samples returns some points at which no hypothesis is false. They are the same on every run.
func (g Goal) samples(leaves []*Term) []point {
	facts := claimsOf(g.facts())
	leaves = distinct(append(find(isLeaf, facts...), leaves...))
	var samples []point
	at := point{}
	at.everywhere(g.around(leaves, sampleSpace), func() bool {
		if at.all(facts) != no {
			sample := point{}
			for _, leaf := range leaves {
				sample[leaf.Text] = at[leaf.Text]
			}
			samples = append(samples, sample)
		}
		return true
	})
	if len(samples) <= maxSamples {
		return samples
	}
	// The first is the least, where a guess most often fails.
	rest := samples[1:]
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return samples[:maxSamples]
}

// shortTerms lists small terms in the leaves, the shortest first.
func shortTerms(leaves []*Term, sort Sort) []*Term {
	unit, two := small(sort, 1), small(sort, 2)
	terms, longer := []*Term{small(sort, 0), unit}, []*Term{two, small(sort, 3)}
	var usable []*Term
	for _, leaf := range leaves {
		if leaf.Sort == sort || leaf.Sort == Nat {
			usable = append(usable, cast(leaf, sort))
		}
	}
	terms = append(terms, usable...)
	for i, x := range usable {
		terms = append(terms, apply(Add, x, unit), apply(Sub, x, unit))
		longer = append(longer, apply(Mul, two, x), apply(Div, x, two), apply(Pow, x, small(Nat, 2)), apply(Add, x, two))
		if sort != Nat {
			longer = append(longer, apply(Neg, x))
		}
		for _, y := range usable[i+1:] {
			sum := apply(Add, x, y)
			longer = append(longer, sum, apply(Sub, x, y), apply(Sub, y, x), apply(Mul, x, y), apply(Add, sum, unit), apply(Div, sum, two))
		}
	}
	return append(terms, longer...)
}
