package eval

import "math/rand/v2"

// ID names a value in a Table. Equal data have the same one.
type ID int32

// Unknown is the result of an evaluation that did not end. False and True are those of claims and of Bools.
const (
	Unknown ID = iota
	False
	True
)

// callFuel is what one call in a Table may take.
const callFuel Steps = 2500

// Table runs functions on random values, for a caller that compares many results.
type Table struct {
	Machine
	values []*value
	ids    map[cell]ID
	random *rand.Rand
}

// cell is a number, or a constructor with its last field and the rest.
type cell struct {
	kind       kind
	n          int64
	big        string
	rest, last ID
}

// NewTable returns a table for the functions in code.
func NewTable(code Code) (*Table, error) {
	t := &Table{values: []*value{unknown()}, ids: map[cell]ID{}, random: rand.New(rand.NewPCG(1, 2))} //nolint:gosec // the same inputs on every machine
	t.reach, t.limit = reach, callFuel
	t.choices = &choices{random: t.random}
	t.intern(boolean(false))
	t.intern(boolean(true))
	return t, t.Load(code)
}

// Reseed has the table draw other values.
func (t *Table) Reseed(seed uint64) { *t.random = *rand.New(rand.NewPCG(seed, 2)) } //nolint:gosec // as above

// Sample returns a random value of a type, of about that size.
func (t *Table) Sample(sort Ref, scale int) ID {
	return t.within(sort, func(sort *value) *value { return t.input(sort, sized(scale)) })
}

// Call applies a function. If that gives a proposition, the result says whether tests bear it out.
func (t *Table) Call(function Ref, arguments []ID, proposition bool) ID {
	return t.within(function, func(f *value) *value {
		values := make([]*value, len(arguments))
		for i, id := range arguments {
			values[i] = t.values[id]
		}
		result := t.apply(f, values...)
		if !proposition {
			return result
		}
		holds := t.holds(result)
		require(holds != undecided)
		return boolean(holds > undecided)
	})
}

func (t *Table) within(ref Ref, compute func(*value) *value) (id ID) {
	t.limit, t.choices.tape, t.choices.read = t.spent+callFuel, t.choices.tape[:0], 0
	if v := t.closed(ref); v != nil {
		t.try(func() { id = t.intern(compute(v)) })
	}
	return id
}

func (t *Table) intern(v *value) ID {
	if t.force(v).id != Unknown {
		return v.id
	}
	t.enter()
	key := cell{kind: v.kind, n: v.n}
	switch v.kind {
	case dataKind:
		for i, field := range v.args {
			if i > 0 {
				key.rest = t.idOf(cell{kind: partialKind, rest: key.rest, last: key.last}, nil)
			}
			key.last = t.intern(field)
		}
	case numberKind:
		if v.big != nil {
			key.big = t.rational(v).RatString()
		}
	case proofKind:
		t.leave()
		return True
	default: // functions cannot be compared
		key.n = int64(len(t.values))
	}
	t.leave()
	v.id = t.idOf(key, v)
	return v.id
}

func (t *Table) idOf(key cell, v *value) ID {
	id, known := t.ids[key]
	if !known {
		id = ID(len(t.values))
		t.ids[key], t.values = id, append(t.values, v)
	}
	return id
}
