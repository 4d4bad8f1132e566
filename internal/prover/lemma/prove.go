package lemma

import (
	"cmp"
	"slices"
)

// lemma is a clause that has been proved, for all values of its variables.
type lemma struct {
	clause clause
	// proof is nil for a fact about a library's functions, which Lean's tactics are expected to know.
	proof *proof
}

// proof is a tree of case splits, whose leaves follow by rewriting.
type proof struct {
	// subject is what is split. It is nil in a leaf.
	subject   *term
	induction bool
	cases     []proofCase
	why       *reason // of a leaf
}

type proofCase struct {
	value      *term // of the subject
	hypotheses int   // how many the induction gives
	*proof
}

// sequent is a case of a proof, as Lean has it: nothing in it is simplified.
type sequent struct {
	literals   clause
	goal       int // the place of the conclusion's denial
	hypotheses []*hypothesis
	fresh      int // an index that no variable has
}

// allowance bounds the search in a case.
type allowance struct {
	// depth is how many lemmas may be conjectured one for the other. With none, nothing is conjectured.
	depth int
	// splits counts those of data, conditions those of an `if`, and lemmas the conjectures that may be proved here.
	splits, conditions, lemmas int
}

func (p *Prover) allow(depth int) allowance {
	return allowance{depth: depth, splits: 3 + p.width/2, conditions: p.widen(8), lemmas: p.widen(3)}
}

// attempt records how a clause has fared.
type attempt struct {
	lemma          *lemma
	underWay       bool
	depth, version int // of its last failure
}

// establish returns a canonical clause as a lemma, if it can prove it.
func (p *Prover) establish(c clause, depth int) *lemma {
	past := p.attempts[c.key()]
	if past == nil {
		past = &attempt{depth: -1}
		p.attempts[c.key()] = past
	}
	if past.lemma != nil || past.underWay || past.depth >= depth && past.version == p.version || p.isExhausted() {
		return past.lemma
	}
	const maxLibraryFact = 14
	l := &lemma{clause: c}
	if !c.all(func(f *symbol) bool { return f.Library }) || c.all(func(f *symbol) bool { return f.constructor }) || c.size() > maxLibraryFact {
		past.underWay = true
		l.proof = p.prove(c, depth)
		past.underWay, past.depth, past.version = false, depth, p.version
		if l.proof == nil {
			if p.isExhausted() {
				past.depth = -1
			}
			return nil
		}
	}
	past.lemma = l
	p.adopt(l)
	p.completeLaws(c)
	return l
}

// prove tries a clause as it is and then by induction, first without conjectures.
func (p *Prover) prove(c clause, depth int) *proof {
	whole := sequent{literals: c, goal: len(c) - 1, fresh: freshIndex(c.sides())}
	subjects := p.inductionSubjects(c)
	if found := p.solve(whole, allowance{conditions: 8}); found != nil {
		return found
	}
	for _, depth := range slices.Compact([]int{0, depth}) {
		for _, x := range subjects {
			if found := p.induct(whole, x, p.allow(depth)); found != nil {
				return found
			}
		}
		direct := p.allow(depth)
		if len(subjects) > 0 {
			direct.splits = 2 - min(2*depth, 2)
		}
		if found := p.solve(whole, direct); found != nil {
			return found
		}
	}
	return nil
}

// inductionSubjects returns the variables that calls wait for, the most awaited first.
func (p *Prover) inductionSubjects(c clause) []*term {
	const maxSubjects = 3
	s := p.start(sequent{literals: c})
	subjects := slices.DeleteFunc(p.awaited(s.clause().sides()), func(x *term) bool { return !x.isVariable() || !x.sort.recursive })
	for _, x := range leaves(c.sides()...) { // a library's function has no equations to tell what it waits for
		isArgument := func(t *term) bool {
			return t.isCall() && t.head.Library && t.head != p.equals && slices.Contains(t.args, x)
		}
		if x.sort.recursive && !slices.Contains(subjects, x) && len(partsOf(isArgument, c.sides()...)) > 0 {
			subjects = append(subjects, x)
		}
	}
	stir(p, subjects)
	return subjects[:min(len(subjects), p.widen(maxSubjects))]
}

// awaited returns the terms whose constructors would let calls unfold, the most awaited first.
func (p *Prover) awaited(terms []*term) (subjects []*term) {
	score := map[*term]int{}
	for _, call := range partsOf((*term).isCall, terms...) {
		for _, r := range call.head.definitions {
			p.spent += 2
			if subject, fits := obstacle(r.left, call); fits && subject != nil {
				if score[subject] == 0 {
					subjects = append(subjects, subject)
				}
				score[subject] += 2
				if !slices.Contains(call.args, subject) || slices.ContainsFunc(call.args, (*term).isConstructed) {
					score[subject]++ // the call is on its way to unfolding
				}
				break
			}
		}
	}
	slices.SortStableFunc(subjects, func(a, b *term) int { return cmp.Compare(score[b], score[a]) })
	return subjects
}

// obstacle returns the first part of t that has no constructor where the pattern wants one. It does not fit if another has the wrong one.
func obstacle(pattern, t *term) (subject *term, fits bool) {
	for i, wanted := range pattern.args {
		var found *term
		switch actual := t.args[i]; {
		case !wanted.isConstructed():
		case !actual.isConstructed():
			found = actual
		case actual.head != wanted.head:
			return nil, false
		default:
			found, fits = obstacle(wanted, actual)
			if !fits {
				return nil, false
			}
		}
		subject = cmp.Or(subject, found)
	}
	return subject, true
}

// forms returns the values that a term of a sort may have, with fresh variables for fields.
func (p *Prover) forms(s *sort, fresh int) (values []*term, next int) {
	if s == p.yes.sort {
		return []*term{p.yes, p.no}, fresh
	}
	next = fresh
	for _, c := range s.constructors {
		fields := make([]*term, len(c.arguments))
		for i, field := range c.arguments {
			fields[i] = p.variable(field, fresh+i)
		}
		values, next = append(values, p.call(c, fields...)), max(next, fresh+len(fields))
	}
	return values, next
}

// assuming returns the sequent for the case that a subject has a value.
func (p *Prover) assuming(q sequent, subject, value *term) sequent {
	if !subject.isVariable() || p.isTruth(value) {
		q.literals = append(slices.Clip(q.literals), literal{subject, value, true})
		return q
	}
	s := substitution{{subject, value}}
	q.literals, q.hypotheses = p.instantiate(q.literals, s), slices.Clone(q.hypotheses)
	for i, h := range q.hypotheses {
		changed := *h
		changed.clause, changed.unchanged = p.instantiate(h.clause, s), slices.Clone(h.unchanged)
		for j, b := range h.unchanged {
			changed.unchanged[j].to = p.substitute(b.to, s)
		}
		q.hypotheses[i] = &changed
	}
	return q
}

// induct proves a whole clause by induction on x, with all other variables generalized.
func (p *Prover) induct(whole sequent, x *term, a allowance) *proof {
	others := p.opening(slices.DeleteFunc(leaves(whole.literals.sides()...), func(y *term) bool { return y == x }))
	values, fresh := p.forms(x.sort, whole.fresh)
	result := &proof{subject: x, induction: true}
	for _, value := range values {
		q := p.assuming(whole, x, value)
		q.fresh = fresh
		for _, field := range value.args {
			if field.sort != x.sort {
				continue
			}
			h := p.newHypothesis(p.instantiate(whole.literals, append(slices.Clip(others), binding{x, field})), nil)
			h.place = len(q.hypotheses)
			for _, b := range others {
				h.unchanged = append(h.unchanged, binding{b.to, b.from})
			}
			q.hypotheses = append(q.hypotheses, h)
		}
		found := p.solve(q, a)
		if found == nil {
			return nil
		}
		result.cases = append(result.cases, proofCase{value, len(q.hypotheses), found})
	}
	return result
}

// split proves a sequent by cases on a subject.
func (p *Prover) split(q sequent, subject *term, a allowance) *proof {
	values, fresh := p.forms(subject.sort, q.fresh)
	if len(values) == 0 {
		return nil
	}
	q.fresh = fresh
	result := &proof{subject: subject}
	for _, value := range values {
		found := p.solve(p.assuming(q, subject, value), a)
		if found == nil {
			return nil
		}
		isCase := func(u use) bool { return u.assumption == len(q.literals)+1 }
		if p.isTruth(value) && found.subject == nil && !slices.ContainsFunc(found.why.uses(), isCase) {
			return found
		}
		result.cases = append(result.cases, proofCase{value: value, proof: found})
	}
	return result
}

// start returns what follows from a sequent's own literals.
func (p *Prover) start(q sequent) *state {
	s := &state{Prover: p}
	for i, l := range slices.Backward(q.literals) {
		if i != q.goal {
			s.add(fact{literal: l, why: &reason{use: use{assumption: i + 1}}})
		}
	}
	s.add(fact{literal: q.literals[q.goal], goal: true})
	s.settle()
	return s
}

// saturate adds what follows with the hypotheses and the conditional lemmas. It also returns the equations
// that the induction hypotheses gave at first, and the conditions that are in their way.
func (s *state) saturate(q sequent) (full *state, equations []fact, conditions []*term) {
	const rounds = 3
	full = s.clone()
	for round := 0; round < rounds && !full.closed; round++ {
		before := full.clause()
		var derived []fact
		derived, conditions = full.consequences(slices.Concat(q.hypotheses, s.conditionals))
		for _, f := range derived {
			if round == 0 && f.equal && !s.isTruth(f.right) {
				equations = append(equations, f)
			}
			full.add(f)
		}
		if slices.Equal(before, full.clause()) {
			break
		}
		full.settle()
	}
	return full, equations, conditions
}

// solve proves a case.
func (p *Prover) solve(q sequent, a allowance) *proof {
	if p.isExhausted() {
		return nil
	}
	own := p.start(q)
	p.spent += steps(own.clause().size())
	full, equations, conditions := own.saturate(q)
	if full.closed {
		return &proof{why: full.why}
	}
	variants := own.fertilized(equations)
	if i := slices.IndexFunc(variants, func(v *state) bool { return v.closed }); i >= 0 {
		return &proof{why: variants[i].why}
	}
	onCondition, onData := a, a
	onCondition.conditions--
	onData.splits--
	if condition := full.firstCondition(); condition != nil && a.conditions > 0 {
		return p.split(q, condition, onCondition)
	}
	subjects := full.splitSubjects(own, conditions)
	if a.depth > 0 {
		modest := a
		modest.depth = 0
		if found := p.solve(q, modest); found != nil {
			return found
		}
		if a.lemmas > 0 {
			found, learned := p.speculate(full, variants, a.depth-1)
			if found != nil {
				return found
			}
			if learned {
				a.lemmas--
				return p.solve(q, a)
			}
		}
	}
	stir(p, subjects)
	for _, subject := range subjects[:min(len(subjects), max(a.splits, 0), 2)] {
		if found := p.split(q, subject, onData); found != nil {
			return p.shortened(found, q, subjects, onData)
		}
	}
	return nil
}

// leaves counts the cases of a proof, each of which costs Lean a tactic.
func (f *proof) leaves() int {
	count := 0
	for _, c := range f.cases {
		count += c.leaves()
	}
	return max(count, 1)
}

// shortened looks for a proof that begins with another split, and has fewer cases.
func (p *Prover) shortened(found *proof, q sequent, subjects []*term, a allowance) *proof {
	const maxRivals = 4
	a.depth, a.splits = 0, min(a.splits, 1)
	for _, subject := range subjects[:min(len(subjects), maxRivals)] {
		if subject == found.subject || found.leaves() <= len(found.cases) {
			continue
		}
		if rival := p.split(q, subject, a); rival != nil && rival.leaves() < found.leaves() {
			found = rival
		}
	}
	return found
}

// firstCondition returns that of an `if`, the goal's first.
func (s *state) firstCondition() *term {
	for _, inGoal := range []bool{true, false} {
		for _, f := range s.facts {
			for _, t := range partsOf(func(t *term) bool { return t.head == s.branch && f.goal == inGoal }, f.left, f.right) {
				if !t.args[0].mentions(s.branch) {
					return t.args[0]
				}
			}
		}
	}
	return nil
}

// splitSubjects returns what a case split could help with, the likeliest first.
func (s *state) splitSubjects(own *state, conditions []*term) []*term {
	var variables, calls, others []*term
	for _, subject := range s.awaited(slices.Concat(own.clause().sides(), s.clause().sides())) {
		isMatched := func(t *term) bool { return t.isCall() && t.head.isMatch() && slices.Contains(t.args, subject) }
		isField := func(t *term) bool { return t.isConstructed() && slices.Contains(t.args, subject) }
		switch {
		case subject.isVariable():
			variables = append(variables, subject)
		case len(partsOf(isMatched, s.clause().sides()...)) > 0:
			variables = slices.Insert(variables, 0, subject)
		case len(partsOf(isField, s.clause().sides()...)) > 0 || !subject.sort.recursive:
			calls = append(calls, subject)
		case len(subject.sort.constructors) > 2:
			others = append(others, subject)
		}
	}
	for _, f := range s.facts {
		if !f.equal && f.left.sort == s.yes.sort {
			calls = append(calls, f.left)
		}
	}
	conditions = slices.DeleteFunc(conditions, s.isTruth)
	subjects := slices.Concat(conditions[:min(len(conditions), 1)], variables, calls, others)
	return slices.DeleteFunc(subjects, func(t *term) bool { return !t.isVariable() && !(clause{{t, t, true}}).all(s.isWritable) })
}
