package arith

import (
	"maps"
	"math"
	"math/big"
	"slices"
)

// A certificate of an inequality is a sum of products of premises and squares, and of
// multiples of equations, that is zero although it must be positive (Positivstellensatz).
// Once the products are listed, finding the sum is a linear program.

// depth is how many factors a product may have.
type depth int

const (
	linear depth = 1 + iota
	products
	triples
)

const (
	maxColumns = 2500
	maxRows    = 200
	fewAtoms   = 5  // with more, there are too many products of three
	maxFactors = 24 // the premises that go into products
)

// premise is a polynomial that is not negative.
type premise struct {
	value  polynomial
	strict bool
	root   polynomial // if it is a square
	sort   Sort       // in which it is known
	denial bool       // it comes from denying the target
	claim  *Term      // that states it; nil for a square, or for the sign of a natural number
	name   string     // of that claim's proof, if it has one
	// inverse marks a fact about an inverse, which follows from the premises that it rests on.
	inverse bool
	restsOn []*premise
}

// equation is a polynomial that is zero. Only one with a name can be multiplied.
type equation struct{ premise }

// column is one thing that the sum may hold.
type column struct {
	value    polynomial
	factors  []*premise
	equation *equation
	multiple monomial // of the equation
}

func (c column) premises() []*premise {
	if c.equation != nil {
		return []*premise{&c.equation.premise}
	}
	return c.factors
}

func (c column) strict() bool {
	return c.equation == nil && !slices.ContainsFunc(c.factors, func(p *premise) bool { return !p.strict })
}

// cone is all that is known of a goal's numbers.
type cone struct {
	*ring
	premises  []*premise
	equations []*equation
}

// contradiction returns the columns of a certificate, with as few factors as will do, or nil.
func (c *cone) contradiction(limit depth) []column {
	if len(c.atoms) > fewAtoms {
		limit = min(limit, products)
	}
	for d := linear; d <= limit; d++ {
		if sum := solve(prune(c.columns(d))); sum != nil {
			return sum
		}
	}
	return nil
}

func (c *cone) known() []polynomial {
	var all []polynomial
	for _, p := range c.premises {
		all = append(all, p.value)
	}
	for _, e := range c.equations {
		all = append(all, e.value, e.value.negated())
	}
	return all
}

func (c *cone) columns(d depth) []column {
	degree := int(d)
	for _, p := range c.known() {
		degree = max(degree, p.degree())
	}
	columns := []column{{value: scalar(1)}}
	// A product ends with its highest factor, so that each is made once.
	factors := slices.Clone(c.premises)
	layer, lasts := columns, []int{0}
	for level := linear; level <= d; level++ {
		var next []column
		var nextLasts []int
		for i, product := range layer {
			for j := lasts[i]; j < len(factors) && len(columns)+len(next) < maxColumns/2; j++ {
				if f := factors[j]; product.value.degree()+f.value.degree() <= degree && (level == linear || j < maxFactors) {
					next = append(next, column{value: product.value.times(f.value), factors: append(slices.Clone(product.factors), f)})
					nextLasts = append(nextLasts, j)
				}
			}
		}
		columns, layer, lasts = append(columns, next...), next, nextLasts
	}
	for _, e := range c.equations {
		for _, m := range c.multipliers(e, min(int(d)-1, degree-e.value.degree())) {
			value := single(rational(1), m).times(e.value)
			columns = append(columns, column{value: value, equation: e, multiple: m}, column{value: value.negated(), equation: e, multiple: m})
		}
	}
	if d == linear {
		return columns
	}
	squares := c.squares(degree)
	for _, square := range squares {
		columns = append(columns, column{value: square.value, factors: []*premise{square}})
	}
	for _, square := range squares {
		for _, f := range factors {
			if d == triples && len(columns) < maxColumns && square.value.degree()+f.value.degree() <= degree {
				columns = append(columns, column{value: square.value.times(f.value), factors: []*premise{square, f}})
			}
		}
	}
	return columns
}

// multipliers lists the monomials up to a degree by which an equation can be multiplied.
func (c *cone) multipliers(e *equation, degree int) []monomial {
	all := []monomial{""}
	for i := 0; i < len(all) && e.name != "" && len(all) < maxRows; i++ {
		for atom := range c.atoms {
			m := all[i].times(monomial([]byte{byte(atom)}))
			if len(m) <= degree && !slices.Contains(all, m) && c.fits(single(rational(1), m), e.sort) {
				all = append(all, m)
			}
		}
	}
	return all
}

// prune drops the columns with a term that no other can cancel.
func prune(columns []column) []column {
	type signed struct {
		monomial
		sign int
	}
	for {
		present := map[signed]bool{}
		for _, c := range columns {
			for m, k := range c.value {
				present[signed{m, k.Sign()}] = true
			}
		}
		before := len(columns)
		columns = slices.DeleteFunc(columns, func(c column) bool {
			for m, k := range c.value {
				if !present[signed{m, -k.Sign()}] {
					return true
				}
			}
			return false
		})
		if len(columns) == before {
			return columns
		}
	}
}

// solve returns columns that cancel although one of them is positive, or nil.
func solve(columns []column) []column {
	byMonomial := map[monomial][]float64{}
	strictness := make([]float64, len(columns))
	for j, c := range columns {
		largest := 0.0
		for _, k := range c.value {
			largest = max(largest, math.Abs(approximate(k)))
		}
		for m, k := range c.value {
			if byMonomial[m] == nil {
				byMonomial[m] = make([]float64, len(columns), len(columns)+1)
			}
			byMonomial[m][j] = approximate(k) / largest
		}
		if c.strict() {
			strictness[j] = 1
		}
	}
	if len(byMonomial) > maxRows || !slices.Contains(strictness, 1) {
		return nil
	}
	var rows [][]float64
	for _, m := range slices.Sorted(maps.Keys(byMonomial)) {
		rows = append(rows, byMonomial[m])
	}
	var sum []column
	for j, weight := range feasible(append(rows, strictness)) {
		if weight > 0 {
			sum = append(sum, columns[j])
		}
	}
	return sum
}

func approximate(k *big.Rat) float64 {
	f, _ := k.Float64()
	return f
}
