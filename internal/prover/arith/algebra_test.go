package arith

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

func variable(name string, sort Sort) *Term { return &Term{Op: Var, Sort: sort, Text: name} }

// terms draws numbers in x and y, with the given operations.
func terms(sort Sort, depth int, ops ...Op) *rapid.Generator[*Term] {
	return rapid.Custom(func(t *rapid.T) *Term {
		if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 0 {
			return rapid.SampledFrom([]*Term{variable("x", sort), variable("y", sort), small(sort, 1), small(sort, 2), small(sort, 5)}).Draw(t, "which")
		}
		part, op := terms(sort, depth-1, ops...), rapid.SampledFrom(ops).Draw(t, "op")
		if op == Pow {
			return apply(Pow, part.Draw(t, "base"), small(Nat, rapid.IntRange(0, 3).Draw(t, "exponent")))
		}
		return apply(op, part.Draw(t, "left"), part.Draw(t, "right"))
	})
}

func drawPoint(t *rapid.T) point {
	return point{"x": rational(rapid.IntRange(0, 9).Draw(t, "x")), "y": rational(rapid.IntRange(0, 9).Draw(t, "y"))}
}

func TestAPolynomialHasItsTermsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sort := rapid.SampledFrom([]Sort{Nat, Int, Rat}).Draw(t, "sort")
		term, at, r := terms(sort, 3, Add, Sub, Mul, Div, Pow).Draw(t, "term"), drawPoint(t), newRing()
		require.Equal(t, at.value(term).String(), at.value(r.term(r.polynomial(term), sort)).String(), term.String())
	})
}

func TestCofactorsAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRing()
		draw := func() polynomial { return r.polynomial(terms(Int, 2, Add, Sub, Mul).Draw(t, "term")) }
		a, b, u, v := draw(), draw(), draw(), draw()
		require.NotNil(t, express(a.times(u), []polynomial{a}, nil), "division is complete")
		member := a.times(u).plus(b.times(v))
		if cofactors := express(member, []polynomial{a, b}, nil); cofactors != nil {
			require.Empty(t, a.times(cofactors[0]).plus(b.times(cofactors[1])).minus(member))
		}
	})
}

func TestSquaresHaveRoots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newRing().polynomial(terms(Int, 3, Add, Sub, Mul).Draw(t, "term"))
		root, ok := p.times(p).squareRoot()
		require.True(t, ok)
		require.Empty(t, root.times(root).minus(p.times(p)))
	})
}

func TestTheLeastConstantIsOverTheIntegers(t *testing.T) {
	r, x := newRing(), variable("x", Nat)
	line := func(slope, offset int) polynomial {
		return r.polynomial(x).scaled(rational(slope)).plus(scalar(offset))
	}
	require.Equal(t, big.NewInt(1), newIdeal(line(4, 1), line(4, 5)).leastConstant())
	require.Equal(t, big.NewInt(5), newIdeal(line(2, 1), line(3, 4)).leastConstant())
	require.Nil(t, newIdeal(line(2, 2), line(3, 3)).leastConstant())
}

func TestNoFalseGoalGetsACertificate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := terms(Int, 2, Add, Sub, Mul)
		draw := func() *Term { return claim(Le, side.Draw(t, "left"), side.Draw(t, "right")) }
		if g := (Goal{Hypotheses: []Hypothesis{{"h", draw()}}, Target: draw()}); g.IsFalse() {
			_, proved := g.inequality(g.Target, triples)
			require.False(t, proved)
		}
	})
}

func TestAQuarticGetsSquaresOfProducts(t *testing.T) {
	x, y := variable("x", Rat), variable("y", Rat)
	power := func(t *Term, n int) *Term { return apply(Pow, t, small(Nat, n)) }
	mixed := apply(Add, apply(Mul, power(x, 3), y), apply(Mul, x, power(y, 3)))
	_, proved := Goal{}.inequality(claim(Le, mixed, apply(Add, power(x, 4), power(y, 4))), products)
	require.True(t, proved)
}

func TestAGoalIsFalseOnlyIfEveryHypothesisIsKnownToHold(t *testing.T) {
	positive := claim(Lt, small(Nat, 0), variable("n", Nat))
	require.True(t, Goal{Target: positive}.IsFalse())
	require.False(t, Goal{Target: positive, Hypotheses: []Hypothesis{{"h", claim(Unknown)}}}.IsFalse())
	require.False(t, Goal{Target: claim(Eq, small("Fin 2", 2), small("Fin 2", 0))}.IsFalse())
}

func TestHugePowersAreNotWorkedOut(t *testing.T) {
	x, huge := variable("x", Int), apply(Pow, small(Nat, 10), small(Nat, 100))
	sum := apply(Add, apply(Add, x, variable("y", Int)), apply(Add, variable("z", Int), small(Int, 1)))
	for _, power := range []*Term{apply(Pow, x, huge), apply(Pow, small(Int, 7), huge), apply(Pow, sum, small(Nat, 100))} {
		g := Goal{Target: claim(Le, power, apply(Mul, power, power))}
		require.False(t, g.IsFalse())
		require.Empty(t, g.Computed())
	}
}

func TestTermsAreWrittenAsLeanReadsThem(t *testing.T) {
	n, x := variable("n", Nat), variable("x", Rat)
	for want, term := range map[string]*Term{
		"n - (n - 1)":             apply(Sub, n, apply(Sub, n, small(Nat, 1))),
		"((n + 1 : Nat) : Rat)⁻¹": apply(Inv, cast(apply(Add, n, small(Nat, 1)), Rat)),
		"(-2 : Int) ^ n":          apply(Pow, small(Int, -2), n),
		"|(|x| - 1)|":             apply(Abs, apply(Sub, apply(Abs, x), small(Rat, 1))),
		"(√x)⁻¹":                  apply(Inv, apply(Sqrt, x)),
		"(-x) ^ 2":                apply(Pow, apply(Neg, x), small(Nat, 2)),
		"(0 : Rat) < 1 / 2":       claim(Lt, small(Rat, 0), apply(Div, small(Rat, 1), small(Rat, 2))),
	} {
		require.Equal(t, want, term.String())
	}
}

func TestRationalsAreListedOnceEachAndTheSimplestFirst(t *testing.T) {
	var listed []string
	for n := range 2000 {
		listed = append(listed, nthRational(n).RatString())
	}
	require.Equal(t, strings.Fields("0 1 -1 1/2 -1/2 2 -2 1/3 -1/3 3 -3 3/2"), listed[:12])
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(listed))), len(listed))
}

func TestMultiplesOfHypothesesAddUpToTheEquation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sort := rapid.SampledFrom([]Sort{Int, "ℝ"}).Draw(t, "sort")
		draw := func() *Term { return terms(sort, 2, Add, Sub, Mul).Draw(t, "term") }
		a, b, c, d := draw(), draw(), draw(), draw()
		g := Goal{Hypotheses: []Hypothesis{{"h", claim(Eq, a, b)}, {"k", claim(Eq, c, d)}}, Fields: []Sort{"ℝ"}}
		equation := claim(Eq, apply(Mul, a, c), apply(Mul, b, d))
		if found := g.identity(equation); found.equation != nil {
			rest := found.ring.difference(equation)
			for _, m := range found.multiples {
				rest = rest.minus(m.factor.times(found.ring.difference(m.Claim)))
			}
			require.Empty(t, rest)
		}
	})
}

func TestPiecesCastsAndSignsAgreeWithValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, number := drawPoint(t), terms(Int, 2, Add, Sub, Mul, Pow, Min, Max)
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		for _, term := range []*Term{apply(Abs, a), apply(Min, a, b), apply(Max, a, b)} {
			both := pieces(term)
			require.Equal(t, yes, at.truth(claim(Or, both[0].of(term), both[1].of(term))), term.String())
		}
		whole := cast(terms(Nat, 3, Add, Sub, Mul, Pow).Draw(t, "natural"), Rat)
		require.Equal(t, at.value(whole).String(), at.value(pushCasts(whole)).String())
		require.False(t, pushCasts(whole).contains(isCompoundCast))
		for _, term := range []*Term{a, whole} {
			if known := (Goal{}).sign(term); known != anySign {
				require.GreaterOrEqual(t, at.value(term).Sign(), int(known-notNegative), term.String())
			}
		}
	})
}

func TestOnlyAFileWithMathlibGetsItsTactics(t *testing.T) {
	x := variable("x", "ℝ")
	g := Goal{Target: claim(Eq, apply(Mul, x, x), apply(Pow, x, small(Nat, 2))), Fields: []Sort{"ℝ"}}
	require.Equal(t, Move{Kind: "identity", Core: &Tactics{Lines: []string{"grobner"}}}, g.Computed()[0])
	g.Mathlib = true
	require.Equal(t, &Tactics{Lines: []string{"ring"}, Needs: []mathlib.Move{mathlib.Ring}}, g.Computed()[0].Mathlib)
}

func TestEachPartOfADeepTermIsWrittenOnce(t *testing.T) {
	const depth = 100
	greatest, tower := small(Int, 1), variable("x", Int)
	for range depth {
		greatest, tower = apply(Max, greatest, small(Int, 2)), apply(Pow, tower, variable("n", Nat))
	}
	require.Equal(t, depth, strings.Count(greatest.String(), "max"))
	require.Equal(t, depth, strings.Count(tower.String(), "^"))
}

func TestManyFractionsAreNotCleared(t *testing.T) {
	cleared := func(fractions int) []polynomial {
		sum := small(Rat, 0)
		for i := range fractions {
			sum = apply(Add, sum, apply(Inv, apply(Add, variable(strings.Repeat("x", i+1), Rat), small(Rat, 1))))
		}
		return Goal{}.ordering(claim(Le, sum, small(Rat, 1))).cleared()
	}
	require.Len(t, cleared(3), 1)
	require.Empty(t, cleared(40))
}
