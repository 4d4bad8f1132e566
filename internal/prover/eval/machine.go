package eval

import (
	"math/big"
	"slices"
	"time"
)

// Steps measures work. Unlike time, it is the same on every machine.
type Steps int

// stepTime is about what one takes.
const stepTime = 100 * time.Nanosecond

// StepsIn returns how many steps take about that long.
func StepsIn(d time.Duration) Steps { return Steps(d / stepTime) }

// Duration returns about how long the steps take.
func (s Steps) Duration() time.Duration { return time.Duration(s) * stepTime }

// maxDepth bounds the nesting of evaluations.
const maxDepth = 20_000

// Machine evaluates the code that it has loaded. Its zero value is ready for use, by one goroutine.
type Machine struct {
	Pacer
	Seed uint64 // of the random inputs with which Find looks

	nodes     []*node
	constants []*constant
	samples   map[*constant][]*value // the smallest values of types without parameters

	spent, limit Steps
	depth        int
	choices      *choices // where inputs come from
	reach        int      // at how many values an unbounded quantifier is tried
}

// Spent returns the work done so far.
func (m *Machine) Spent() Steps { return m.spent }

type kind uint8

const (
	thunkKind    kind = iota // node, env
	inputKind                // native makes it up when it is first needed
	unknownKind              // evaluation cannot go on if it is needed
	numberKind               // n, or big
	dataKind                 // n is the tag, and args the fields
	closureKind              // node, env
	partialKind              // head, args
	nativeKind               // native
	typeKind                 // head, args
	forallKind               // node, env
	sortKind                 // n is 0 for Prop
	decidedKind              // a proposition that holds if n is 1
	quotientKind             // args holds a representative
	proofKind
)

// value is a term in weak head normal form, or one that force has yet to overwrite with that.
type value struct {
	kind   kind
	id     ID // in a Table
	n      int64
	big    *big.Rat
	head   *constant
	args   []*value
	node   *node
	env    *env
	native *native
}

// native is a value that Go has made up.
type native struct {
	call func(argument *value) *value
	// A function is the identity, the successor, or else a table with a default.
	text      string
	entries   [][2]*value
	otherwise *value
}

type env struct {
	value *value
	outer *env
}

var erased = &value{kind: proofKind}

func unknown() *value { return &value{kind: unknownKind} }

func data(tag int, fields ...*value) *value {
	return &value{kind: dataKind, n: int64(tag), args: fields}
}

func tagOf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// boolean also serves as a Decidable.
func boolean(b bool) *value { return data(tagOf(b)) }

func decided(b bool) *value { return &value{kind: decidedKind, n: int64(tagOf(b))} }

// stuck is the panic of an evaluation that cannot go on, for want of a definition or of fuel.
type stuck struct{}

// try reports whether f ran to its end.
func (m *Machine) try(f func()) (finished bool) {
	depth := m.depth
	defer func() {
		if finished {
			return
		}
		m.depth = depth
		if r := recover(); r != (stuck{}) {
			panic(r)
		}
	}()
	f()
	return true
}

func require(condition bool) {
	if !condition {
		panic(stuck{})
	}
}

func (m *Machine) spend(steps Steps) {
	m.spent += steps
	require(m.spent < m.limit)
}

// enter and leave bracket a recursion.
func (m *Machine) enter() {
	m.depth++
	m.spend(1)
	m.Reach(m.spent)
	require(m.depth < maxDepth)
}

func (m *Machine) leave() { m.depth-- }

func (m *Machine) force(v *value) *value {
	switch v.kind {
	case thunkKind:
		*v = *m.eval(v.node, v.env)
	case inputKind:
		m.enter()
		*v = *m.force(v.native.call(nil))
		m.leave()
	case unknownKind:
		panic(stuck{})
	default:
	}
	return v
}

// expect forces a value that has to be of a kind.
func (m *Machine) expect(kind kind, v *value) *value {
	require(m.force(v).kind == kind)
	return v
}

func delay(n *node, e *env) *value {
	switch {
	case n.shared != nil:
		return n.shared
	case n.op == opVariable:
		for range n.index {
			require(e != nil)
			e = e.outer
		}
		require(e != nil)
		return e.value
	case n.op == opLambda:
		return &value{kind: closureKind, node: n, env: e}
	}
	return &value{kind: thunkKind, node: n, env: e}
}

func (m *Machine) eval(n *node, e *env) (result *value) {
	m.enter()
	for result == nil {
		m.spend(1)
		switch n.op {
		case opLambda:
			result = &value{kind: closureKind, node: n, env: e}
		case opForall:
			result = &value{kind: forallKind, node: n, env: e}
		case opConstant:
			result = m.force(m.constants[n.index].value)
		case opLet:
			n, e = n.parts[1], &env{delay(n.parts[0], e), e}
		case opProject:
			_, fields := m.open(n.shape, delay(n.parts[0], e))
			result = m.force(field(fields, n.index))
		case opApply:
			n, e, result = m.evalCall(n, e)
		default:
			result = m.force(delay(n, e))
		}
	}
	m.leave()
	return result
}

// evalCall returns the result of a call, or a term to go on with.
func (m *Machine) evalCall(n *node, e *env) (*node, *env, *value) {
	f, operands := m.force(delay(n.parts[0], e)), n.parts[1:]
	m.spent += Steps(len(operands) / 2)
	if f.kind == closureKind {
		body, inner := f.node, f.env
		for ; body.op == opLambda && len(operands) > 0; body, operands = body.parts[0], operands[1:] {
			inner = &env{delay(operands[0], e), inner}
		}
		if len(operands) == 0 {
			return body, inner, nil
		}
		f = m.eval(body, inner)
	}
	// Of a case split, only the alternative that is taken is built.
	if c := f.head; f.kind == partialKind && c.Kind == kindCases && len(f.args) <= c.Major && len(f.args)+len(operands) == c.arity {
		operands = operands[c.Major-len(f.args):]
		tag, fields := m.alternative(c, delay(operands[0], e))
		if len(fields) == 0 {
			return operands[1+tag], e, nil
		}
		return m.step(m.force(delay(operands[1+tag], e)), fields)
	}
	arguments := make([]*value, len(operands))
	for i, operand := range operands {
		arguments[i] = delay(operand, e)
	}
	return m.step(f, arguments)
}

// step applies a function. It returns the result, or a term to go on with.
func (m *Machine) step(f *value, arguments []*value) (*node, *env, *value) {
	for len(arguments) > 0 {
		m.spend(1)
		switch f.kind {
		case closureKind:
			body, inner := f.node, f.env
			for ; body.op == opLambda && len(arguments) > 0; body, arguments = body.parts[0], arguments[1:] {
				inner = &env{arguments[0], inner}
			}
			if len(arguments) == 0 {
				return body, inner, nil
			}
			f = m.eval(body, inner)
		case partialKind, typeKind:
			if len(f.args) > 0 {
				arguments = slices.Concat(f.args, arguments)
			}
			if f.kind == typeKind || len(arguments) < f.head.arity {
				return nil, nil, &value{kind: f.kind, head: f.head, args: arguments}
			}
			result, first := m.call(f.head, arguments[:f.head.arity])
			f, arguments = m.force(result), slices.Concat(first, arguments[f.head.arity:])
		case nativeKind:
			f, arguments = m.force(f.native.call(arguments[0])), arguments[1:]
		default:
			require(f.kind == proofKind)
			return nil, nil, f
		}
	}
	return nil, nil, f
}

func (m *Machine) apply(f *value, arguments ...*value) *value {
	n, e, result := m.step(m.force(f), arguments)
	if result == nil {
		return m.eval(n, e)
	}
	return result
}

// call runs a constant on all its arguments. The result is yet to be applied to more.
func (m *Machine) call(c *constant, arguments []*value) (result *value, more []*value) {
	switch c.Kind {
	case kindConstructor:
		return m.construct(c, arguments[c.Parameters:]), nil
	case kindCases:
		tag, fields := m.alternative(c, arguments[c.Major])
		return arguments[c.Major+1+tag], fields
	case kindRecursor:
		tag, fields := m.alternative(c, arguments[c.Major])
		return m.closed(c.Rules[tag]), slices.Concat(arguments[:c.Parameters], fields)
	default:
		return c.primitive.run(m, arguments), nil
	}
}

func (m *Machine) construct(c *constant, fields []*value) *value {
	first := field(fields, 0)
	switch {
	case c.Shape == shapeData:
		return data(c.Tag, fields...)
	case c.Shape == shapeNat:
		return m.add(first, number(1))
	case c.Shape == shapeInt && c.Tag == 1:
		return m.subtract(number(-1), first)
	case c.Shape == shapeRat:
		return m.divide(first, field(fields, 1))
	}
	return first
}

// alternative returns which constructor a value has, and all its fields. A proof is not looked at.
func (m *Machine) alternative(c *constant, major *value) (tag int, fields []*value) {
	if !c.Proposition {
		tag, fields = m.open(c.Shape, major)
	}
	require(tag >= 0 && tag < len(c.Fields) && len(fields) <= c.Fields[tag] && c.Fields[tag] < maxDepth)
	for fields = slices.Clip(fields); len(fields) < c.Fields[tag]; {
		fields = append(fields, erased)
	}
	return tag, fields
}

// open takes a value apart. It may leave out proofs at the end.
func (m *Machine) open(shape Shape, v *value) (tag int, fields []*value) {
	switch shape {
	case shapeWrapper:
		return 0, []*value{v}
	case shapeNat:
		if m.sign(v) == 0 {
			return 0, nil
		}
		return 1, []*value{m.subtract(v, number(1))}
	case shapeInt:
		if m.sign(v) >= 0 {
			return 0, []*value{v}
		}
		return 1, []*value{m.subtract(number(-1), v)}
	case shapeRat:
		r := m.rational(v)
		return 0, []*value{wholeNumber(r.Num()), wholeNumber(r.Denom())}
	default:
		require(m.force(v).kind == dataKind || v.kind == proofKind)
		return int(v.n), v.args
	}
}

func field(fields []*value, index int) *value {
	if index < len(fields) {
		return fields[index]
	}
	return erased
}

// domain and instantiate take a ∀ apart.
func (v *value) domain() *value { return delay(v.node.parts[0], v.env) }

func (v *value) instantiate(x *value) *value { return delay(v.node.parts[1], &env{x, v.env}) }

// conclusion returns what follows all of a type's binders, whose values are unknown.
func (m *Machine) conclusion(t *value) *value {
	for binders := 0; m.force(t).kind == forallKind; binders++ {
		m.passBinder(binders)
		t = t.instantiate(unknown())
	}
	return t
}

// passBinder pays for one that follows so many others. The first are free, but malformed code may have no last.
func (m *Machine) passBinder(earlier int) {
	const free = 64
	if earlier >= free {
		m.spend(1)
	}
}

// elements returns those of a list.
func (m *Machine) elements(list *value) (all []*value) {
	for ; m.expect(dataKind, list).n == 1; list = field(list.args, 1) {
		m.spend(1)
		all = append(all, field(list.args, 0))
	}
	return all
}

func listOf(elements []*value) *value {
	list := data(0)
	for _, element := range slices.Backward(elements) {
		list = data(1, element, list)
	}
	return list
}

// complete forces all of a value.
func (m *Machine) complete(v *value) *value {
	m.enter()
	if m.force(v).kind == dataKind && v.id == Unknown {
		for _, field := range v.args {
			m.complete(field)
		}
	}
	m.leave()
	return v
}
