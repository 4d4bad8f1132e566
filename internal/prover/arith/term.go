// Package arith computes proof steps for arithmetic goals: witnesses, case splits
// and the facts that Lean's own decision procedures lack. It reads a goal as Lean
// reified it, finds a certificate, and writes that with the tactics of core Lean or of
// Mathlib. Nothing here is trusted, for Lean runs each step and its kernel checks the result.
package arith

import (
	"iter"
	"math/big"
	"slices"
	"strings"
)

// Sort is a type of numbers, as source names it. Any but Nat is a commutative
// ring, and is a field if the goal divides in it.
type Sort string

// The sorts that Lean itself has.
const (
	Nat Sort = "Nat"
	Int Sort = "Int"
	Rat Sort = "Rat"
)

func (s Sort) integral() bool { return s == Nat || s == Int }

// Op is what kind of node a Term is.
type Op string

// The kinds of number.
const (
	Num  Op = "num"
	Var  Op = "var"  // a local that source can name
	Atom Op = "atom" // anything else that is not arithmetic
	Add  Op = "add"
	Sub  Op = "sub"
	Mul  Op = "mul"
	Div  Op = "div"
	Mod  Op = "mod"
	Neg  Op = "neg"
	Inv  Op = "inv"
	Pow  Op = "pow"
	Cast Op = "cast"
	GCD  Op = "gcd"
	Abs  Op = "abs"
	Min  Op = "min"
	Max  Op = "max"
	Sqrt Op = "sqrt" // of a real number
)

// The kinds of claim.
const (
	Eq      Op = "eq"
	Le      Op = "le"
	Lt      Op = "lt"
	Dvd     Op = "dvd"
	And     Op = "and"
	Or      Op = "or"
	Not     Op = "not"
	Imp     Op = "imp"
	Iff     Op = "iff"
	False   Op = "false"
	Exists  Op = "exists"
	Forall  Op = "forall"
	Unknown Op = "unknown" // it is not about numbers
)

// Term is a number or a claim.
type Term struct {
	Op Op `json:"op"`
	// Sort is that of a number, or of the variable that a quantifier binds.
	Sort Sort `json:"sort"`
	// Text is a numeral, which may be a decimal, the source of a Var or Atom, or the name that a quantifier binds.
	Text string `json:"text"`
	// Definition is the one that was opened to read a claim, or that an Atom applies to at most one argument.
	Definition string  `json:"definition"`
	Args       []*Term `json:"args"`

	value   *big.Rat // of a Num, once parsed
	spelled bool     // a Num that is written with its sort
}

func numeral(sort Sort, n *big.Int) *Term {
	if n.Sign() < 0 {
		return apply(Neg, numeral(sort, new(big.Int).Neg(n)))
	}
	return &Term{Op: Num, Sort: sort, Text: n.String()}
}

// fraction writes a rational number in a sort that holds it.
func fraction(sort Sort, q *big.Rat) *Term {
	if q.IsInt() {
		return numeral(sort, q.Num())
	}
	return apply(Div, numeral(sort, q.Num()), numeral(sort, q.Denom()))
}

func small(sort Sort, n int) *Term { return numeral(sort, big.NewInt(int64(n))) }

// apply builds a number of its first argument's sort.
func apply(op Op, args ...*Term) *Term { return &Term{Op: op, Sort: args[0].Sort, Args: args} }

func claim(op Op, args ...*Term) *Term { return &Term{Op: op, Args: args} }

func cast(t *Term, sort Sort) *Term {
	if t.Sort == sort {
		return t
	}
	return &Term{Op: Cast, Sort: sort, Args: []*Term{t}}
}

func (t *Term) is(ops ...Op) bool { return slices.Contains(ops, t.Op) }

// parts yields each subterm that is not below a quantifier, the innermost first.
func (t *Term) parts() iter.Seq[*Term] {
	return func(yield func(*Term) bool) { t.walk(yield) }
}

func (t *Term) walk(yield func(*Term) bool) bool {
	if !t.is(Exists, Forall) {
		for _, arg := range t.Args {
			if !arg.walk(yield) {
				return false
			}
		}
	}
	return yield(t)
}

// contains reports whether any part of t is wanted, even below a quantifier.
func (t *Term) contains(wanted func(*Term) bool) bool {
	return wanted(t) || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.contains(wanted) })
}

func (t *Term) has(ops ...Op) bool {
	return t.contains(func(part *Term) bool { return part.is(ops...) })
}

// isSymbolic reports whether t is more than a sum or product of numerals.
func (t *Term) isSymbolic() bool { return t.has(Var, Atom, Sqrt) }

// isComputable reports whether Lean can evaluate the numbers in t, as it cannot real ones.
func isComputable(t *Term) bool {
	return !t.contains(func(part *Term) bool { return isFractional(part) && part.Sort != Rat })
}

// mentions reports whether a local occurs in t, even inside an atom.
func (t *Term) mentions(name string) bool {
	return t.contains(func(part *Term) bool {
		return part.is(Var, Atom) && slices.Contains(strings.FieldsFunc(part.Text, isSeparator), name)
	})
}

func isSeparator(r rune) bool { return strings.ContainsRune(" ().,[]↑-|√", r) }

// rewrite rebuilds t from its leaves up, but for what is below a quantifier.
func (t *Term) rewrite(replace func(*Term) *Term) *Term {
	if len(t.Args) == 0 || t.is(Exists, Forall) {
		return replace(t)
	}
	rebuilt := *t
	rebuilt.Args = make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		rebuilt.Args[i] = arg.rewrite(replace)
	}
	return replace(&rebuilt)
}

// replace puts value in the place of each part that is wanted.
func (t *Term) replace(wanted func(*Term) bool, value *Term) *Term {
	return t.rewrite(func(part *Term) *Term {
		if wanted(part) {
			return value
		}
		return part
	})
}

// substitute puts value in the place of a variable.
func (t *Term) substitute(name string, value *Term) *Term {
	return t.replace(func(part *Term) bool { return part.Op == Var && part.Text == name }, value)
}

// distinct drops each term that reads the same as an earlier one.
func distinct(terms []*Term) []*Term {
	seen := map[string]bool{}
	return slices.DeleteFunc(terms, func(t *Term) bool {
		key := string(t.Sort) + t.String()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// find returns the distinct parts of the terms that are wanted.
func find(wanted func(*Term) bool, terms ...*Term) []*Term {
	var found []*Term
	for _, t := range terms {
		for part := range t.parts() {
			if wanted(part) {
				found = append(found, part)
			}
		}
	}
	return distinct(found)
}

// isFractional reports whether t is a number of another sort than Nat and Int.
func isFractional(t *Term) bool { return t.Sort != "" && !t.Sort.integral() }

func isLeaf(t *Term) bool { return t.is(Var, Atom) }
