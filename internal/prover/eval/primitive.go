package eval

import (
	"math/big"
	"strings"
	"unicode/utf8"
)

// primitive is a constant that Go computes itself.
type primitive struct {
	arity int
	run   func(m *Machine, arguments []*value) *value
}

func unary(f func(m *Machine, a *value) *value) primitive {
	return primitive{1, func(m *Machine, arguments []*value) *value { return f(m, arguments[0]) }}
}

func binary(f func(m *Machine, a, b *value) *value) primitive {
	return primitive{2, func(m *Machine, arguments []*value) *value { return f(m, arguments[0], arguments[1]) }}
}

func onIntegers(f func(result, a, b *big.Int) *big.Int) primitive {
	return binary(func(m *Machine, a, b *value) *value { return wholeNumber(f(new(big.Int), m.integer(a), m.integer(b))) })
}

// comparison holds if the order of its arguments is from low to high.
func comparison(result func(bool) *value, low, high int) primitive {
	return binary(func(m *Machine, a, b *value) *value {
		order := m.compare(a, b)
		return result(low <= order && order <= high)
	})
}

// extreme returns its first argument if the two are in that order, and else its second.
func extreme(order int) primitive {
	return binary(func(m *Machine, a, b *value) *value {
		if m.compare(a, b) == order {
			return a
		}
		return b
	})
}

// primitiveNamed returns one of those that Lean's Testing.primitives lists, or one of arity zero.
func primitiveNamed(name string) primitive {
	switch name {
	case "ite": // type, condition, decision, then, else
		return primitive{5, func(m *Machine, a []*value) *value { return a[4-m.bit(a[2])] }}
	case "dite":
		return primitive{5, func(m *Machine, a []*value) *value { return m.apply(a[4-m.bit(a[2])], erased) }}
	case "Decidable.decide":
		return binary(func(m *Machine, _, decision *value) *value { return boolean(m.bit(decision) == 1) })
	case "Classical.propDecidable":
		return unary((*Machine).decide)
	case "Quot.mk":
		return primitive{3, func(_ *Machine, a []*value) *value { return &value{kind: quotientKind, args: a[2:]} }}
	case "Quot.lift":
		return primitive{6, func(m *Machine, a []*value) *value { return m.apply(a[3], m.expect(quotientKind, a[5]).args[0]) }}
	case "String.toList":
		return unary((*Machine).decodeText)
	case "String.ofList":
		return unary((*Machine).encodeText)
	case "String.decEq":
		return binary(func(m *Machine, a, b *value) *value { return boolean(m.text(a) == m.text(b)) })
	case "Nat.sub":
		return binary(func(m *Machine, a, b *value) *value { return m.subtract(extreme(1).run(m, []*value{a, b}), b) })
	case "Nat.div":
		return binary((*Machine).quotient)
	}
	_, operation, _ := strings.Cut(name, ".")
	return arithmetic(operation)
}

func arithmetic(operation string) primitive {
	switch operation {
	case "add":
		return binary((*Machine).add)
	case "sub":
		return binary((*Machine).subtract)
	case "mul":
		return binary((*Machine).multiply)
	case "div":
		return binary((*Machine).divide)
	case "ediv":
		return binary((*Machine).quotient)
	case "mod", "emod":
		return binary((*Machine).remainder)
	case "pow":
		return binary((*Machine).power)
	case "sqrt":
		return unary((*Machine).root)
	case "neg":
		return unary(func(m *Machine, a *value) *value { return m.subtract(number(0), a) })
	case "inv":
		return unary(func(m *Machine, a *value) *value { return m.divide(number(1), a) })
	case "abs":
		return unary(func(m *Machine, a *value) *value { return m.multiply(a, number(int64(m.sign(a)))) })
	case "cast":
		return unary((*Machine).force)
	case "min":
		return extreme(-1)
	case "max":
		return extreme(1)
	case "beq", "decEq":
		return comparison(boolean, 0, 0)
	case "ble", "decLe":
		return comparison(boolean, -1, 0)
	case "blt", "decLt":
		return comparison(boolean, -1, -1)
	case "le":
		return comparison(decided, -1, 0)
	case "lt":
		return comparison(decided, -1, -1)
	case "dvd":
		return binary(func(m *Machine, a, b *value) *value { return decided(m.sign(m.remainder(b, a)) == 0) })
	case "gcd":
		return onIntegers(func(result, a, b *big.Int) *big.Int { return result.GCD(nil, nil, a, b) })
	case "land":
		return onIntegers((*big.Int).And)
	case "lor":
		return onIntegers((*big.Int).Or)
	case "xor":
		return onIntegers((*big.Int).Xor)
	case "shiftLeft":
		return binary(func(m *Machine, a, b *value) *value { return m.multiply(a, m.power(number(2), b)) })
	case "shiftRight":
		return binary(func(m *Machine, a, b *value) *value { return m.quotient(a, m.power(number(2), b)) })
	case "log2":
		return unary(func(m *Machine, a *value) *value { return number(int64(max(m.integer(a).BitLen()-1, 0))) })
	case "decimal": // digits, whether the exponent is negative, and its size
		return primitive{3, func(m *Machine, a []*value) *value {
			return m.multiply(a[0], m.power(number(10), m.multiply(a[2], number(int64(1-2*m.bit(a[1]))))))
		}}
	}
	return primitive{}
}

// bit reads a Bool or a Decidable.
func (m *Machine) bit(v *value) int { return tagOf(m.expect(dataKind, v).n == 1) }

func bytesOf(text string) *value {
	bytes := make([]*value, len(text))
	for i := range bytes {
		bytes[i] = number(int64(text[i]))
	}
	return listOf(bytes)
}

func (m *Machine) text(v *value) string {
	var text []byte
	for _, b := range m.elements(v) {
		text = append(text, byte(m.count(b, 255)))
	}
	return string(text)
}

func (m *Machine) decodeText(v *value) *value {
	var characters []*value
	for _, r := range m.text(v) {
		characters = append(characters, number(int64(r)))
	}
	return listOf(characters)
}

func (m *Machine) encodeText(characters *value) *value {
	var text []rune
	for _, character := range m.elements(characters) {
		text = append(text, rune(m.count(character, utf8.MaxRune)))
	}
	return bytesOf(string(text))
}
