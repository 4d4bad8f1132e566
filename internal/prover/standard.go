package prover

import (
	"slices"
	"strings"
)

// mentions reports whether the goal has one of these constants of a library.
func (s State) mentions(symbols ...string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return slices.Contains(s.Symbols, symbol) })
}

// byLaws uses the fields of the classes whose instances the goal assumes.
func byLaws(state State) []move {
	const maxSingle = 8
	if len(state.Laws) == 0 || state.needsIntro() {
		return nil
	}
	moves := []move{
		tryGrindLaws.with(slices.Concat(directNames(state), state.Laws)...), trySimpLaws.with(state.Laws...).mayLoop(), tryChainLaws.with(state.Laws...).mayLoop(),
	}
	for _, law := range state.Laws[:min(len(state.Laws), maxSingle)] {
		moves = append(moves, tryRewriteLaw.with(law), tryRewriteLawBack.with("← "+law), tryApplyLaw.on(law))
	}
	return moves
}

// monotone gives, by carrier and operator, the lemmas that compare two results by comparing the operands.
var monotone = map[[2]string][]string{
	{"Nat", "HAdd.hAdd"}: {"Nat.add_le_add"},
	{"Nat", "HMul.hMul"}: {"Nat.mul_le_mul"},
	{"Nat", "HSub.hSub"}: {"Nat.sub_le_sub_right", "Nat.sub_le_sub_left"},
	{"Nat", "HDiv.hDiv"}: {"Nat.div_le_div_right", "Nat.div_le_div_left"},
	{"Nat", "HPow.hPow"}: {"Nat.pow_le_pow_left", "Nat.pow_le_pow_right"},
	{"Int", "HAdd.hAdd"}: {"Int.add_le_add"},
	{"Int", "HMul.hMul"}: {"Int.mul_le_mul_of_nonneg_left", "Int.mul_le_mul_of_nonneg_right", "Int.mul_le_mul"},
	{"Int", "HDiv.hDiv"}: {"Int.ediv_le_ediv"},
}

// byMonotonicity takes an operator off both sides of a ≤. With Mathlib, gcongr does that.
func byMonotonicity(state State) (moves []move) {
	if state.Mathlib || state.Head != "LE.le" && state.Head != "GE.ge" {
		return nil
	}
	for _, lemma := range monotone[[2]string{state.Carrier, state.Operator}] {
		moves = append(moves, tryMonotonicity.on(lemma))
	}
	return moves
}

// byConditions turns a Hoare triple into its verification conditions. Whoever can state one has imported mvcgen.
func byConditions(state State) []move {
	if state.Head != "Std.Do.Triple" {
		return nil
	}
	return []move{tryConditions.with(allNames(state)...)}
}

var words = []string{"UInt8", "UInt16", "UInt32", "UInt64", "Int8", "Int16", "Int32", "Int64"}

// byBits proves an equation between the results of bitwise operations for each bit.
func byBits(state State) []move {
	if state.Head != "Eq" || !state.mentions("HAnd.hAnd", "HOr.hOr", "HXor.hXor", "Complement.complement", "HShiftLeft.hShiftLeft", "HShiftRight.hShiftRight") {
		return nil
	}
	i := newNamer(state.Names).fresh("i")
	m := *tryBits
	switch {
	case state.Carrier == "Nat":
		m.setup = []string{"apply Nat.eq_of_testBit_eq", "intro " + i}
	case state.Carrier == "BitVec":
		m.setup = []string{"ext " + i}
	case slices.Contains(words, state.Carrier) && strings.HasPrefix(state.Carrier, "U"):
		m.setup = []string{"apply " + state.Carrier + ".eq_of_toBitVec_eq", "ext " + i}
	case slices.Contains(words, state.Carrier):
		m.setup = []string{"apply " + state.Carrier + ".toBitVec_inj.mp", "ext " + i}
	default:
		return nil
	}
	return []move{m}
}
