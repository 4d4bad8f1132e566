package eval

// maxDerivation bounds the depth of a search for a derivation, in nested evaluations.
const maxDerivation = 400

// derivable checks an inductive predicate, by trying each of its rules backwards.
func (m *Machine) derivable(claim *value) truth {
	predicate := claim.head
	require(predicate.Shape == shapeData && len(claim.args) >= predicate.Parameters && m.depth < maxDerivation)
	result := no
	for _, index := range predicate.order {
		rule := m.constructorType(claim, index)
		if bound, fits := m.match(rule, claim); fits {
			result = max(result, m.follows(rule, bound, claim))
		}
		if result == yes {
			break
		}
	}
	return result
}

// constructorType returns that of a constructor of t, at the parameters of t.
func (m *Machine) constructorType(t *value, index int) *value {
	result := m.closed(t.head.Constructors[index].Type)
	for i := range t.head.Parameters {
		result = m.expect(forallKind, result).instantiate(field(t.args, i))
	}
	return result
}

// match returns a value for each binder of a rule, which is unknown unless the rule's conclusion fixes it.
func (m *Machine) match(rule, claim *value) (bound []*value, fits bool) {
	for m.force(rule).kind == forallKind {
		m.passBinder(len(bound))
		bound = append(bound, unknown())
		rule = rule.instantiate(bound[len(bound)-1])
	}
	for i := claim.head.Parameters; i < len(claim.args); i++ {
		if !m.unify(field(rule.args, i), claim.args[i], bound) {
			return nil, false
		}
	}
	return bound, true
}

// unify overwrites the unknowns of a pattern. It reports false only if the two cannot be equal.
func (m *Machine) unify(pattern, actual *value, unknowns []*value) bool {
	m.force(actual)
	if pattern.kind == unknownKind {
		*pattern = *actual
		return true
	}
	if !m.try(func() { m.force(pattern) }) {
		return actual.kind != numberKind || m.solveOffset(pattern, actual, unknowns)
	}
	if pattern.kind != dataKind || actual.kind != dataKind {
		return true
	}
	for i := range min(len(pattern.args), len(actual.args)) {
		if pattern.n == actual.n && !m.unify(pattern.args[i], actual.args[i], unknowns) {
			return false
		}
	}
	return pattern.n == actual.n
}

// solveOffset binds n in a pattern such as `n + 2`. It reports false if the number is too small for it.
func (m *Machine) solveOffset(pattern, actual *value, unknowns []*value) bool {
	if pattern.kind != thunkKind || m.sign(actual) < 0 {
		return true
	}
	for _, x := range unknowns {
		if x.kind != unknownKind {
			continue
		}
		var offset *value
		at := func(n int64) *value {
			*x = *number(n)
			return m.expect(numberKind, m.eval(pattern.node, pattern.env))
		}
		isOffset := m.try(func() {
			offset = at(0)
			require(m.compare(at(1), m.add(offset, number(1))) == 0 && m.compare(at(7), m.add(offset, number(7))) == 0)
		})
		if isOffset {
			*x = *m.subtract(actual, offset)
			return m.sign(x) >= 0
		}
		*x = *unknown()
	}
	return true
}

// follows checks a rule's premises and conclusion, and looks for the values that are not bound.
func (m *Machine) follows(rule *value, bound []*value, claim *value) truth {
	if len(bound) == 0 {
		m.force(rule)
		for i := claim.head.Parameters; i < len(claim.args); i++ {
			if !m.equal(field(rule.args, i), claim.args[i]) {
				return no
			}
		}
		return yes
	}
	rest := func(rule *value) truth { return m.follows(rule, bound[1:], claim) }
	switch domain := m.expect(forallKind, rule).domain(); {
	case bound[0].kind != unknownKind:
		return rest(rule.instantiate(bound[0]))
	case !m.isProposition(domain):
		return m.exists(domain, rule.instantiate, rest)
	default:
		premise := m.holds(domain)
		if premise == no {
			return no
		}
		return min(premise, rest(rule.instantiate(erased)))
	}
}
