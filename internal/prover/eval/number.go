package eval

import (
	"cmp"
	"math/big"
)

// One kind of value holds Nat, Int and Rat, and the real numbers that are rational.
const (
	// smallBits is the size up to which a number is held in an int64, where a product of two fits as well.
	smallBits = 31
	// maxBits is the size past which a number is not computed.
	maxBits = 1 << 16
)

func number(n int64) *value {
	if n >= 1<<smallBits || n <= -1<<smallBits {
		return &value{kind: numberKind, big: new(big.Rat).SetInt64(n)}
	}
	return &value{kind: numberKind, n: n}
}

func wholeNumber(n *big.Int) *value { return fraction(new(big.Rat).SetInt(n)) }

func fraction(r *big.Rat) *value {
	if r.IsInt() && r.Num().BitLen() <= smallBits {
		return number(r.Num().Int64())
	}
	return &value{kind: numberKind, big: r}
}

// rational returns a number for arithmetic on big ones, and pays for that. The caller must not change it.
func (m *Machine) rational(v *value) *big.Rat {
	if m.expect(numberKind, v).big == nil {
		m.spend(2)
		return new(big.Rat).SetInt64(v.n)
	}
	bits := v.big.Num().BitLen() + v.big.Denom().BitLen()
	require(bits <= maxBits)
	words := bits / 64
	m.spend(Steps(3 + words + words*words/32))
	return v.big
}

func (m *Machine) integer(v *value) *big.Int { return m.rational(v).Num() }

// count returns a natural number that may be at most limit.
func (m *Machine) count(v *value, limit int64) int64 {
	require(m.expect(numberKind, v).big == nil && v.n >= 0 && v.n <= limit)
	return v.n
}

func (m *Machine) areSmall(a, b *value) bool {
	m.expect(numberKind, a)
	return m.expect(numberKind, b).big == nil && a.big == nil
}

func (m *Machine) sign(v *value) int {
	if m.expect(numberKind, v).big != nil {
		return v.big.Sign()
	}
	return cmp.Compare(v.n, 0)
}

func (m *Machine) compare(a, b *value) int {
	if m.areSmall(a, b) {
		return cmp.Compare(a.n, b.n)
	}
	return m.rational(a).Cmp(m.rational(b))
}

func (m *Machine) add(a, b *value) *value {
	if m.areSmall(a, b) {
		return number(a.n + b.n)
	}
	return fraction(new(big.Rat).Add(m.rational(a), m.rational(b)))
}

func (m *Machine) subtract(a, b *value) *value {
	if m.areSmall(a, b) {
		return number(a.n - b.n)
	}
	return fraction(new(big.Rat).Sub(m.rational(a), m.rational(b)))
}

func (m *Machine) multiply(a, b *value) *value {
	if m.areSmall(a, b) {
		return number(a.n * b.n)
	}
	return fraction(new(big.Rat).Mul(m.rational(a), m.rational(b)))
}

// divide is that of a field, in which x / 0 = 0.
func (m *Machine) divide(a, b *value) *value {
	if m.sign(b) == 0 {
		return b
	}
	return fraction(new(big.Rat).Quo(m.rational(a), m.rational(b)))
}

// quotient and remainder are Euclidean, as Lean's are.
func (m *Machine) quotient(a, b *value) *value {
	switch {
	case m.sign(b) == 0:
		return b
	case m.areSmall(a, b):
		return number((a.n - m.remainder(a, b).n) / b.n)
	}
	return wholeNumber(new(big.Int).Div(m.integer(a), m.integer(b)))
}

func (m *Machine) remainder(a, b *value) *value {
	switch {
	case m.sign(b) == 0:
		return a
	case m.areSmall(a, b):
		size := max(b.n, -b.n)
		return number((a.n%size + size) % size)
	}
	return wholeNumber(new(big.Int).Mod(m.integer(a), m.integer(b)))
}

func (m *Machine) power(a, b *value) *value {
	if m.sign(b) < 0 {
		return m.divide(number(1), m.power(a, m.subtract(number(0), b)))
	}
	base := m.rational(a)
	exponent := m.count(b, maxBits/int64(max(base.Num().BitLen(), base.Denom().BitLen())))
	raised := func(n *big.Int) *value { return wholeNumber(new(big.Int).Exp(n, big.NewInt(exponent), nil)) }
	m.spend(Steps(exponent / 8))
	if base.IsInt() {
		return raised(base.Num())
	}
	return m.divide(raised(base.Num()), raised(base.Denom()))
}

// root is the square root, where that is rational.
func (m *Machine) root(v *value) *value {
	if m.sign(v) <= 0 {
		return number(0)
	}
	r := m.rational(v)
	root := fraction(new(big.Rat).SetFrac(new(big.Int).Sqrt(r.Num()), new(big.Int).Sqrt(r.Denom())))
	require(m.compare(m.multiply(root, root), v) == 0)
	return root
}
