package arith

import (
	"math/big"
	"math/bits"
	"slices"
)

// maxBits bounds the size of a power that is worked out.
const maxBits = 1 << 13

// point gives values to variables and atoms, by their source.
type point map[string]*big.Rat

func rational(n int) *big.Rat { return big.NewRat(int64(n), 1) }

func whole(n *big.Int) *big.Rat { return new(big.Rat).SetInt(n) }

// value evaluates a number as Lean would. It returns nil if that needs a value
// that the point lacks, an irrational root, or a power that is too large. The result is shared.
func (p point) value(t *Term) *big.Rat {
	switch t.Op {
	case Num:
		if t.value == nil {
			t.value, _ = new(big.Rat).SetString(t.Text)
		}
		return t.value
	case Var, Atom:
		return p[t.Text]
	}
	a := p.value(t.Args[0])
	if a == nil {
		return nil
	}
	switch t.Op {
	case Cast:
		return a
	case Neg:
		return new(big.Rat).Neg(a)
	case Inv:
		return quotient(t.Sort, rational(1), a)
	case Abs:
		return new(big.Rat).Abs(a)
	case Sqrt:
		return exactRoot(a)
	}
	b := p.value(t.Args[1])
	if b == nil {
		return nil
	}
	return operate(t.Op, t.Sort, a, b)
}

func operate(op Op, sort Sort, a, b *big.Rat) *big.Rat {
	switch op {
	case Add:
		return new(big.Rat).Add(a, b)
	case Sub:
		if sort == Nat && a.Cmp(b) < 0 {
			return new(big.Rat)
		}
		return new(big.Rat).Sub(a, b)
	case Mul:
		return new(big.Rat).Mul(a, b)
	case Div:
		return quotient(sort, a, b)
	case Mod:
		if b.Sign() == 0 {
			return a
		}
		return whole(new(big.Int).Mod(a.Num(), b.Num()))
	case Pow:
		n, size := b.Num(), int64(max(a.Num().BitLen(), a.Denom().BitLen()))
		if !n.IsInt64() || n.Int64() > maxBits/size {
			return nil
		}
		return new(big.Rat).SetFrac(new(big.Int).Exp(a.Num(), n, nil), new(big.Int).Exp(a.Denom(), n, nil))
	case GCD:
		return whole(new(big.Int).GCD(nil, nil, a.Num(), b.Num()))
	case Min:
		return slices.MinFunc([]*big.Rat{a, b}, (*big.Rat).Cmp)
	case Max:
		return slices.MaxFunc([]*big.Rat{a, b}, (*big.Rat).Cmp)
	default:
		return nil
	}
}

// exactRoot returns Real.sqrt, which is zero below zero, or nil if the root is irrational.
func exactRoot(a *big.Rat) *big.Rat {
	if a.Sign() <= 0 {
		return new(big.Rat)
	}
	root := new(big.Rat).SetFrac(new(big.Int).Sqrt(a.Num()), new(big.Int).Sqrt(a.Denom()))
	if new(big.Rat).Mul(root, root).Cmp(a) != 0 {
		return nil
	}
	return root
}

func quotient(sort Sort, a, b *big.Rat) *big.Rat {
	switch {
	case b.Sign() == 0:
		return new(big.Rat)
	case sort.integral():
		return whole(new(big.Int).Div(a.Num(), b.Num()))
	}
	return new(big.Rat).Quo(a, b)
}

// truth is Kleene's: a conjunction is the least of its parts.
type truth int8

const (
	no        truth = -1
	undecided truth = 0
	yes       truth = 1
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (p point) truth(t *Term) truth {
	switch t.Op {
	case False:
		return no
	case Not:
		return -p.truth(t.Args[0])
	case And:
		return p.all(t.Args)
	case Or:
		return max(p.truth(t.Args[0]), p.truth(t.Args[1]))
	case Imp:
		return max(-p.truth(t.Args[0]), p.truth(t.Args[1]))
	case Iff:
		return p.truth(t.Args[0]) * p.truth(t.Args[1])
	case Eq, Le, Lt, Dvd:
		return p.relates(t)
	default:
		return undecided
	}
}

func (p point) all(claims []*Term) truth {
	least := yes
	for i := 0; i < len(claims) && least != no; i++ {
		least = min(least, p.truth(claims[i]))
	}
	return least
}

func (p point) relates(t *Term) truth {
	a, b := p.value(t.Args[0]), p.value(t.Args[1])
	switch {
	case a == nil || b == nil:
		return undecided
	case t.Op == Eq:
		return truthOf(a.Cmp(b) == 0)
	case t.Op == Le:
		return truthOf(a.Cmp(b) <= 0)
	case t.Op == Lt:
		return truthOf(a.Cmp(b) < 0)
	case !t.Args[0].Sort.integral():
		return undecided
	}
	return truthOf(operate(Mod, Int, b, a).Sign() == 0)
}

// constant returns the value of a number without variables, if it is an integer.
func constant(t *Term) (*big.Int, bool) {
	value := point(nil).value(t)
	if value == nil || !value.IsInt() {
		return nil, false
	}
	return value.Num(), true
}

// smallConstant is constant, for numbers from 0 to limit.
func smallConstant(t *Term, limit int) (int, bool) {
	n, ok := constant(t)
	if !ok || n.Sign() < 0 || n.Cmp(big.NewInt(int64(limit))) > 0 {
		return 0, false
	}
	return int(n.Int64()), true
}

// axis is the values that a variable or atom runs through.
type axis struct {
	leaf      *Term
	low, high int  // both included
	fractions bool // those are places in a list of the rational numbers
}

// nthRational lists the rational numbers, the simplest first: 0, 1, -1, 1/2, -1/2, 2, -2, 1/3 and so on.
// Every other one is an integer, so that the list also reaches far from zero.
func nthRational(n int) *big.Rat {
	place := (n + 1) / 2
	value := rational((place + 1) / 2)
	if place > 0 && place%2 == 0 {
		value = nthFraction(place / 2)
	}
	if n%2 == 0 {
		value.Neg(value)
	}
	return value
}

// nthFraction lists, from n = 1 on, the positive rational numbers that are not integers. It follows
// the Calkin-Wilf tree, whose integers are at the places 2ᵏ - 1.
func nthFraction(n int) *big.Rat {
	place := uint(n + bits.Len(uint(n+bits.Len(uint(n)))) - 1)
	a, b := int64(1), int64(1)
	for bit := bits.Len(place) - 2; bit >= 0; bit-- {
		if place>>bit&1 == 1 {
			a += b
		} else {
			b += a
		}
	}
	return big.NewRat(a, b)
}

func (a axis) value(n int) *big.Rat {
	if a.fractions {
		return nthRational(n)
	}
	return rational(n)
}

// everywhere reports whether holds is true at every point of a box, and stops at
// the first where it is not.
func (p point) everywhere(box []axis, holds func() bool) bool {
	if len(box) == 0 {
		return holds()
	}
	for n := box[0].low; n <= box[0].high; n++ {
		p[box[0].leaf.Text] = box[0].value(n)
		if !p.everywhere(box[1:], holds) {
			return false
		}
	}
	return true
}

// volume counts the points of a box, up to just past limit.
func volume(box []axis, limit int) int {
	points := 1
	for _, a := range box {
		points = min(points*(a.high-a.low+1), limit+1)
	}
	return points
}

// around returns the widest box about zero that has at most so many points.
func (g Goal) around(leaves []*Term, points int) []axis {
	var widest []axis
	for radius := 0; radius <= points && (radius == 0 || len(leaves) > 0); radius += 1 + radius/4 {
		box := make([]axis, len(leaves))
		for i, leaf := range leaves {
			box[i] = axis{leaf: leaf, low: -radius, high: radius}
			if leaf.Sort == Nat || g.isField(leaf.Sort) {
				box[i] = axis{leaf: leaf, high: 2 * radius, fractions: leaf.Sort != Nat}
			}
		}
		if volume(box, points) > points {
			break
		}
		widest = box
	}
	return widest
}
