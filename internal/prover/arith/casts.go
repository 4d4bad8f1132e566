package arith

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// turnstile names the target among the places where a tactic works.
const turnstile = "⊢"

// at writes the places where a tactic works. A part of a hypothesis, such as h.1, stands for the whole.
func at(places []Hypothesis) string {
	var hypotheses, target []string
	for _, place := range places {
		if name, _, _ := strings.Cut(place.Name, "."); name == turnstile {
			target = []string{turnstile}
		} else if name != "" {
			hypotheses = lists.AppendNew(hypotheses, name)
		}
	}
	if len(hypotheses) == 0 {
		return ""
	}
	return " at " + strings.Join(append(hypotheses, target...), " ")
}

// isCompoundCast reports whether t casts a number into whose parts the cast can be pushed.
func isCompoundCast(t *Term) bool {
	if t.Op != Cast {
		return false
	}
	inner := t.Args[0]
	return inner.is(Add, Mul, Pow, Neg, Num, Cast) || inner.Op == Sub && inner.Sort != Nat
}

// pushCasts returns t as `push_cast` leaves it.
func pushCasts(t *Term) *Term {
	return t.rewrite(func(part *Term) *Term {
		if !isCompoundCast(part) {
			return part
		}
		inner, sort := part.Args[0], part.Sort
		if inner.Op == Cast {
			return cast(inner.Args[0], sort)
		}
		pushed := &Term{Op: inner.Op, Sort: sort, Text: inner.Text, Args: slices.Clone(inner.Args)}
		for i, arg := range inner.Args {
			if inner.Op != Pow || i == 0 {
				pushed.Args[i] = pushCasts(cast(arg, sort))
			}
		}
		return pushed
	})
}

// pushCasts adds a `push_cast` for those of the places that need one. Unlike `grind`, Mathlib's tactics do not look into a cast.
func (s *script) pushCasts(places []Hypothesis) {
	places = slices.DeleteFunc(slices.Clone(places), func(h Hypothesis) bool { return !h.Claim.contains(isCompoundCast) })
	if len(places) == 0 {
		return
	}
	s.need(mathlib.PushCast)
	if slices.ContainsFunc(places, func(h Hypothesis) bool { return h.Name == "" }) {
		s.add("push_cast at *")
	} else {
		s.add("push_cast%s", at(places))
	}
}

// castPushing takes all casts into sums and products.
type castPushing struct{}

func (castPushing) write(s *script) { s.add("push_cast at *") }
