package eval

import (
	"math/big"
	"math/rand/v2"
	"slices"
)

// size directs random choices: about how many constructors a value may have, and how large what it contains may be.
type size struct{ own, scale int }

func sized(scale int) size { return size{scale, scale} }

func (s size) inner() size { return sized(s.scale * 3 / 4) }

const unbounded = 1 << 62

// characters are those that inputs are made of, the plainest first.
var characters = []rune("abA0 é?zZ9()[]{}.,-_+*/cB1\n")

var wordWidths = map[string]int64{"UInt8": 8, "UInt16": 16, "UInt32": 32, "UInt64": 64, "Int8": 8, "Int16": 16, "Int32": 32, "Int64": 64}

func namedType(name string) *value {
	return &value{kind: typeKind, head: &constant{Constant: Constant{Name: name, Kind: kindType}}}
}

// input returns a value of a type, each part of which is chosen only when it is needed.
// So a test that fails early rules out all the inputs that begin alike.
func (m *Machine) input(t *value, s size) *value {
	return &value{kind: inputKind, native: &native{call: func(*value) *value { return m.generate(m.force(t), s) }}}
}

func (m *Machine) generate(t *value, s size) *value {
	m.spend(3)
	switch {
	case t.kind == sortKind && t.n == 0:
		return decided(m.choices.uniform(2) == 0)
	case t.kind == sortKind:
		return namedType("Nat")
	case t.kind == forallKind:
		return m.function(t, s)
	}
	require(t.kind == typeKind)
	first := field(t.args, 0)
	switch name := t.head.Name; name {
	case "Nat":
		return number(m.natural(unbounded, s, 1))
	case "Int":
		return number(zigzag(m.natural(unbounded, s, 2)))
	case "Rat", "Real", "Complex":
		numerator := zigzag(m.natural(unbounded, s, 2))
		return fraction(big.NewRat(numerator, 1+m.natural(unbounded, s.inner().inner(), 1)))
	case "Fin":
		return number(m.natural(m.count(first, unbounded), s, 1))
	case "BitVec":
		return m.word(m.count(first, maxBits), s)
	case "Char":
		few := min(len(characters), 2+s.scale*s.scale/2)
		return number(int64(characters[m.choices.choose(int64(len(characters)), true, func(r *rand.Rand) int64 { return r.Int64N(int64(few)) })]))
	case "String":
		return m.encodeText(m.list(namedType("Char"), s))
	case "ByteArray":
		return m.list(namedType("UInt8"), s)
	case "Array":
		return m.list(first, s)
	case "Decidable":
		return m.decide(first)
	default:
		if width, ok := wordWidths[name]; ok {
			return m.word(width, s)
		}
		return m.inductive(t, s)
	}
}

// zigzag lists the integers: 0, 1, -1, 2 and so on.
func zigzag(n int64) int64 {
	if n%2 == 0 {
		return -n / 2
	}
	return (n + 1) / 2
}

// natural chooses a place in a list of numbers that has stride entries for each magnitude.
func (m *Machine) natural(options int64, s size, stride int64) int64 {
	notable := m.choices.notable
	return m.choices.choose(options, true, func(r *rand.Rand) int64 {
		switch luck := r.IntN(16); {
		case len(notable) > 0 && luck < 2:
			return max(stride*(notable[r.IntN(len(notable))]-1)+r.Int64N(4*stride), 0)
		case len(notable) > 0 && luck == 2:
			return r.Int64N(1 << min(s.scale, 20))
		}
		return r.Int64N(stride*int64(s.scale) + 1)
	})
}

// word chooses a machine integer. Those go wrong at their ends, signed or not, so it reaches out from all four.
func (m *Machine) word(width int64, s size) *value {
	n := m.choices.choose(1<<min(width, 62), true, func(r *rand.Rand) int64 {
		if r.IntN(3) == 0 {
			return r.Int64()
		}
		return r.Int64N(4*int64(s.scale) + 4)
	})
	if width < 2 {
		return number(n)
	}
	half := m.power(number(2), number(width-1))
	start := []*value{number(0), m.add(half, half), half, half}[n%4]
	if n%2 == 0 {
		return m.add(start, number(n/4))
	}
	return m.subtract(start, number(n/4+1))
}

func (m *Machine) list(element *value, s size) *value {
	var elements []*value
	for left := s.own; m.choices.choose(2, false, func(r *rand.Rand) int64 { return int64(tagOf(r.IntN(max(left, 0)+1) > 0)) }) == 1; left-- {
		m.spend(1)
		elements = append(elements, m.input(element, s.inner()))
	}
	return listOf(elements)
}

func (m *Machine) inductive(t *value, s size) *value {
	c := t.head
	index := 0
	if len(c.order) != 1 {
		index = c.order[m.choices.choose(int64(len(c.order)), false, func(r *rand.Rand) int64 {
			const tries = 8
			place := c.draw(r, s)
			for k := 0; k < tries && len(c.order) > 3 && m.choices.rare>>place&1 == 1; k++ {
				place = c.draw(r, s)
			}
			return place
		})]
	}
	constructor, rest := c.Constructors[index], m.constructorType(t, index)
	var fields []*value
	for range constructor.Fields {
		next, domain := erased, m.force(m.expect(forallKind, rest).domain())
		switch {
		case m.isProposition(domain):
			m.admit(m.holds(domain) == yes)
		case domain.head == c && constructor.Recursive > 0:
			next = m.input(domain, size{(s.own - 1 + constructor.Recursive/2) / constructor.Recursive, s.scale})
		case len(c.order) == 1 && constructor.Recursive == 0:
			next = m.input(domain, s)
		default:
			next = m.input(domain, s.inner())
		}
		fields, rest = append(fields, next), rest.instantiate(next)
	}
	for i := c.Parameters; i < len(t.args); i++ {
		m.admit(m.equal(field(m.force(rest).args, i), t.args[i]))
	}
	return data(index, fields...)
}

// draw picks a place in the order of a type's constructors, so that the sizes of values are spread evenly.
func (c *constant) draw(r *rand.Rand, s size) int64 {
	leaves := slices.IndexFunc(c.order, func(i int) bool { return c.Constructors[i].Recursive > 0 })
	switch {
	case s.scale == 0 && leaves > 0 || leaves == 0:
		return 0
	case leaves < 0:
		return r.Int64N(int64(len(c.order)))
	case r.IntN(max(s.own, 0)+1) == 0:
		return r.Int64N(int64(leaves))
	}
	return int64(leaves + r.IntN(len(c.order)-leaves))
}

// admit ends the whole test unless an input meets the conditions of its type.
func (m *Machine) admit(ok bool) {
	if !ok {
		m.limit = m.spent
	}
	require(ok)
}

// function chooses the identity, the successor, or a constant with exceptions where it is called.
func (m *Machine) function(t *value, s size) *value {
	f := &native{}
	result := &value{kind: nativeKind, native: f}
	var from, to *value
	m.try(func() { from, to = m.force(t.domain()), m.force(t.instantiate(unknown())) })
	if to != nil && from.kind == typeKind && from.head == to.head && len(from.args) == 0 {
		special := []string{"", "x", "x + 1"}[:2+tagOf(from.head.Name == "Nat")]
		f.text = special[m.choices.choose(int64(len(special)), false, func(r *rand.Rand) int64 { return max(r.Int64N(8)-5, 0) })]
	}
	f.call = func(x *value) *value {
		to := m.force(t.instantiate(x))
		switch {
		case f.text == "x":
			return x
		case f.text != "":
			return m.add(x, number(1))
		case m.isDecision(to):
			return m.generate(to, s)
		}
		if i := slices.IndexFunc(f.entries, func(entry [2]*value) bool { return m.equal(entry[0], x) }); i >= 0 {
			return f.entries[i][1]
		}
		if f.otherwise == nil {
			f.otherwise = m.input(to, s)
		}
		y := f.otherwise
		if len(f.entries) > 0 && m.choices.choose(2, false, func(r *rand.Rand) int64 { return min(r.Int64N(4), 1) }) == 1 {
			y = m.input(to, s)
		}
		f.entries = append(f.entries, [2]*value{m.complete(x), y})
		return y
	}
	return result
}

// isDecision reports whether a type is that of a Decidable, or of a function that gives one.
func (m *Machine) isDecision(t *value) bool {
	m.try(func() { t = m.conclusion(t) })
	return t.kind == typeKind && t.head.Name == "Decidable"
}

// smallest returns a type's first values, and whether they are all.
func (m *Machine) smallest(t *value) (values []*value, all bool) {
	require(m.force(t).kind != forallKind)
	isSimple := t.kind == typeKind && len(t.args) == 0
	if known := m.samples[t.head]; isSimple && len(known) >= m.reach {
		return known[:m.reach], false
	}
	for _, argument := range t.args { // which may be inputs, whose choices belong on the outer tape
		m.complete(argument)
	}
	outer, limit, tries := m.choices, m.limit, 0
	defer func() { m.choices = outer }()
	all = enumerate(func(c *choices, seen int64) bool {
		m.choices = c
		x := m.input(t, size{})
		made := m.try(func() { m.complete(x) })
		require(made || m.limit < limit)
		m.limit, tries = limit, tries+1
		if made && c.size() > seen {
			values = append(values, x)
		}
		return len(values) < m.reach && tries < m.reach*m.reach
	})
	if isSimple {
		m.samples[t.head] = values
	}
	return values, all
}
