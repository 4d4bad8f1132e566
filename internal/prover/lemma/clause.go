package lemma

import (
	"encoding/binary"
	"slices"
)

// literal says that two terms are equal, or that they differ.
type literal struct {
	left, right *term
	equal       bool
}

func (l literal) negated() literal { return literal{l.left, l.right, !l.equal} }

// clause claims that its literals cannot all hold. The last is the denial of its conclusion.
type clause []literal

func (c clause) sides() []*term {
	sides := make([]*term, 0, 2*len(c))
	for _, l := range c {
		sides = append(sides, l.left, l.right)
	}
	return sides
}

func (c clause) size() (total int) {
	for _, l := range c {
		total += l.left.size + l.right.size
	}
	return total
}

// key is equal for equal clauses.
func (c clause) key() string {
	var key []byte
	for _, l := range c {
		right := int64(l.right.id)
		if l.equal {
			right = -right
		}
		key = binary.AppendVarint(binary.AppendVarint(key, int64(l.left.id)), right)
	}
	return string(key)
}

// isEquation reports whether the clause is an equation without conditions.
func (c clause) isEquation() bool { return len(c) == 1 && !c[0].equal }

func (c clause) all(holds func(*symbol) bool) bool {
	return len(partsOf(func(t *term) bool { return t.head != nil && !holds(t.head) }, c.sides()...)) == 0
}

func (p *Prover) instantiate(c clause, s substitution) clause {
	result := make(clause, len(c))
	for i, l := range c {
		result[i] = literal{p.substitute(l.left, s), p.substitute(l.right, s), l.equal}
	}
	return result
}

// oriented puts the greater side of each literal on the left.
func (p *Prover) oriented(c clause) clause {
	c = slices.Clone(c)
	for i, l := range c {
		if p.isTruth(l.left) || !p.isTruth(l.right) && p.greater(l.right, l.left) {
			l.left, l.right = l.right, l.left
		}
		// A condition is stated as an equation where it can be, and so is the conclusion.
		if p.isTruth(l.right) && l.equal == (i == len(c)-1) {
			l.right, l.equal = p.truth(l.right == p.no), !l.equal
		}
		c[i] = l
	}
	return c
}

// canonical writes a clause so that those which differ only in the names of variables, or the order of sides, are mostly equal.
func (p *Prover) canonical(c clause) clause {
	c = p.oriented(c)
	var renaming substitution
	for i, x := range leaves(c.sides()...) {
		renaming = append(renaming, binding{x, p.variable(x.sort, i)})
	}
	return p.instantiate(c, renaming)
}

// opening replaces variables by the holes of the same index.
func (p *Prover) opening(variables []*term) (s substitution) {
	for _, x := range variables {
		s = append(s, binding{x, p.hole(x.sort, x.index)})
	}
	return s
}

// freshIndex returns an index above those of the variables in terms.
func freshIndex(terms []*term) (index int) {
	for _, x := range leaves(terms...) {
		index = max(index, x.index+1)
	}
	return index
}
