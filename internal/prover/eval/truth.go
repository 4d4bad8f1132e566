package eval

import "slices"

// truth is what tests say of a claim. A universal one that held wherever it was tried is only likely.
type truth int8

const (
	no truth = iota - 2
	unlikely
	undecided
	likely
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// maxRange is the largest bound up to which a quantifier is tried at every number.
const maxRange = 100_000

// holds evaluates a proposition.
func (m *Machine) holds(claim *value) (result truth) {
	m.try(func() {
		m.enter()
		result = m.judge(m.force(claim))
		m.leave()
	})
	return result
}

// decide returns a Decidable, which is a guess if a quantifier could only be sampled.
func (m *Machine) decide(claim *value) *value {
	result := m.holds(claim)
	require(result == yes || result == no)
	return boolean(result == yes)
}

func (m *Machine) judge(claim *value) truth {
	switch claim.kind {
	case decidedKind:
		return truthOf(claim.n == 1)
	case forallKind:
		if m.isProposition(claim.domain()) {
			return m.implies(claim.domain(), claim.instantiate(erased))
		}
		return m.forall(claim.domain(), claim.instantiate, m.holds)
	default:
		require(claim.kind == typeKind && claim.head.Proposition)
	}
	a, b, c := field(claim.args, 0), field(claim.args, 1), field(claim.args, 2)
	switch claim.head.Name {
	case "And":
		first := m.holds(a)
		if first == no {
			return no
		}
		return min(first, m.holds(b))
	case "Or":
		first := m.holds(a)
		if first == yes {
			return yes
		}
		return max(first, m.holds(b))
	case "Iff":
		return equivalence(m.holds(a), m.holds(b))
	case "Exists":
		return m.exists(a, func(x *value) *value { return m.later(b, x) }, m.holds)
	case "Eq":
		return m.equalAt(a, b, c)
	case "Nat.le":
		return truthOf(m.compare(a, b) <= 0)
	case "Int.NonNeg":
		return truthOf(m.sign(a) >= 0)
	case "List.Mem":
		return truthOf(m.indexOf(m.elements(c), b) >= 0)
	case "List.Perm":
		return truthOf(m.isPermutation(m.elements(b), m.elements(c)))
	}
	return m.derivable(claim)
}

// later is a call that has yet to be made.
func (m *Machine) later(f, x *value) *value {
	return &value{kind: inputKind, native: &native{call: func(*value) *value { return m.apply(f, x) }}}
}

func (m *Machine) implies(premise, conclusion *value) truth {
	given := m.holds(premise)
	if given == no {
		return yes
	}
	return max(-given, m.holds(conclusion))
}

func equivalence(a, b truth) truth { return min(max(-a, b), max(a, -b)) }

// isProposition tells a claim from a type of data. One that needs a variable's value is taken for a claim.
func (m *Machine) isProposition(t *value) bool {
	result := true
	m.try(func() {
		t = m.conclusion(t)
		result = t.kind == decidedKind || t.kind == typeKind && t.head.Proposition
	})
	return result
}

// equalAt compares two values of a type, which may be claims or functions.
func (m *Machine) equalAt(t, a, b *value) truth {
	switch m.force(t).kind {
	case sortKind:
		return equivalence(m.holds(a), m.holds(b))
	case forallKind:
		return m.forall(t.domain(), func(x *value) *value { return x }, func(x *value) truth {
			return m.equalAt(t.instantiate(x), m.later(a, x), m.later(b, x))
		})
	default:
		return truthOf(m.equal(a, b))
	}
}

// equal compares data.
func (m *Machine) equal(a, b *value) bool {
	if a == b {
		return true
	}
	m.enter()
	defer m.leave()
	m.force(a)
	m.force(b)
	switch {
	case a.kind == proofKind || b.kind == proofKind:
		return true
	case a.kind == numberKind:
		return m.compare(a, b) == 0
	case a.kind == nativeKind && a.native == b.native:
		return true
	}
	require(a.kind == dataKind && b.kind == dataKind)
	if a.n != b.n {
		return false
	}
	for i := range min(len(a.args), len(b.args)) {
		if !m.equal(a.args[i], b.args[i]) {
			return false
		}
	}
	return true
}

func (m *Machine) indexOf(all []*value, x *value) int {
	return slices.IndexFunc(all, func(other *value) bool { return m.equal(x, other) })
}

func (m *Machine) isPermutation(first, second []*value) bool {
	for _, x := range first {
		i := m.indexOf(second, x)
		if i < 0 {
			return false
		}
		second = slices.Delete(second, i, i+1)
	}
	return len(second) == 0
}

// forall tests body at the values of a type, or at those that its first premise admits.
func (m *Machine) forall(t *value, body func(*value) *value, test func(*value) truth) truth {
	candidates, all := m.bounded(body)
	if !all {
		candidates, all = m.smallest(t)
	}
	result := likely
	if all {
		result = yes
	}
	for _, x := range candidates {
		result = min(result, test(body(x)))
		if result <= undecided {
			break
		}
	}
	if result == likely && test(body(unknown())) == yes { // the value makes no difference
		return yes
	}
	return result
}

func (m *Machine) exists(t *value, body func(*value) *value, test func(*value) truth) truth {
	return -m.forall(t, body, func(claim *value) truth { return -test(claim) })
}

// bounded lists the values of x that a claim admits, if it begins with `x < n`, `x ≤ n` or `x ∈ xs`.
func (m *Machine) bounded(body func(*value) *value) (candidates []*value, ok bool) {
	guard := func(x *value) *value {
		claim := m.force(body(x))
		if claim.kind == forallKind {
			return m.expect(typeKind, claim.domain())
		}
		require(claim.kind == typeKind && claim.head.Name == "And")
		return m.expect(typeKind, field(claim.args, 0))
	}
	ok = m.try(func() {
		x := unknown()
		first := guard(x)
		a, b, c := field(first.args, 0), field(first.args, 1), field(first.args, 2)
		switch {
		case first.head.Name == "List.Mem" && b == x:
			candidates = m.elements(c)
		case first.head.Name == "Array.Mem" && c == x:
			candidates = m.elements(b)
		default:
			require(first.head.Name == "Nat.le")
			bound := m.count(b, maxRange)
			require(!m.try(func() { m.force(a) }) && m.holds(guard(number(bound+1))) == no)
			m.spend(Steps(bound))
			for n := range bound + 1 {
				candidates = append(candidates, number(n))
			}
		}
	})
	return candidates, ok
}
