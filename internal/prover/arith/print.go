package arith

import "strings"

// Lean's precedences.
const (
	loosest     = 0
	equating    = 20
	implying    = 25
	disjoining  = 30
	conjoining  = 35
	negating    = 40
	relating    = 50
	adding      = 65
	multiplying = 70
	raising     = 75
	applying    = 1023
	tightest    = 1024
)

type notation struct {
	symbol             string
	left, whole, right int
}

var notations = map[Op]notation{
	Add: {"+", adding, adding, adding + 1},
	Sub: {"-", adding, adding, adding + 1},
	Mul: {"*", multiplying, multiplying, multiplying + 1},
	Div: {"/", multiplying, multiplying, multiplying + 1},
	Mod: {"%", multiplying, multiplying, multiplying + 1},
	Pow: {"^", raising + 1, raising, raising + 1},
	Eq:  {"=", relating + 1, relating, relating + 1},
	Le:  {"≤", relating + 1, relating, relating + 1},
	Lt:  {"<", relating + 1, relating, relating + 1},
	Dvd: {"∣", relating + 1, relating, relating + 1},
	And: {"∧", conjoining + 1, conjoining, conjoining},
	Or:  {"∨", disjoining + 1, disjoining, disjoining},
	Imp: {"→", implying + 1, implying, implying},
	Iff: {"↔", equating + 1, equating, equating + 1},
}

// String writes a number, or a claim without quantifiers, as Lean source.
func (t *Term) String() string { return t.within(loosest) }

// argument writes t so that a function can be applied to it.
func (t *Term) argument() string { return t.within(tightest) }

func (t *Term) within(context int) string {
	text, precedence := t.written()
	if precedence < context {
		return "(" + text + ")"
	}
	return text
}

func (t *Term) written() (text string, precedence int) {
	switch t.Op {
	case Num, Var:
		if t.spelled {
			return "(" + t.Text + " : " + string(t.Sort) + ")", tightest
		}
		return t.Text, tightest
	case Atom:
		return t.Text, atomPrecedence(t.Text)
	case Cast:
		if inner := t.Args[0]; !isLeaf(inner) {
			return "(" + inner.ascribed() + " : " + string(t.Sort) + ")", tightest
		}
		return "(" + t.Args[0].String() + " : " + string(t.Sort) + ")", tightest
	case Neg:
		return "-" + t.Args[0].within(raising), raising - 1
	case Inv:
		return t.Args[0].typed(tightest) + "⁻¹", tightest
	case Not:
		return "¬" + t.Args[0].within(negating), negating
	case False:
		return "False", tightest
	case GCD:
		return "Nat.gcd " + t.Args[0].argument() + " " + t.Args[1].argument(), applying
	case Min, Max:
		first := t.Args[0].argument
		if !t.showsSort() {
			first = t.Args[0].ascribed
		}
		return string(t.Op) + " " + first() + " " + t.Args[1].argument(), applying
	case Sqrt:
		return "√" + t.Args[0].argument(), applying
	case Abs:
		inner := t.Args[0].typed(loosest)
		// `||` and `|-` are tokens.
		if strings.HasPrefix(inner, "|") || strings.HasPrefix(inner, "-") || strings.HasSuffix(inner, "|") {
			inner = "(" + inner + ")"
		}
		return "|" + inner + "|", tightest
	}
	n, ok := notations[t.Op]
	if !ok {
		return string(t.Op), tightest
	}
	left := t.Args[0].within
	// Lean takes numerals for natural numbers unless something beside them says otherwise.
	if t.Op == Pow && t.Args[1].isSymbolic() || n.whole == relating && !t.Args[1].showsSort() {
		left = t.Args[0].typed
	}
	return left(n.left) + " " + n.symbol + " " + t.Args[1].within(n.right), n.whole
}

func atomPrecedence(text string) int {
	switch {
	case strings.ContainsAny(text, "+-*/%^<>=,|&:") || strings.HasPrefix(text, "if "):
		return loosest
	case strings.Contains(text, " "):
		return applying
	}
	return tightest
}

func (t *Term) showsSort() bool { return t.Sort == Nat || t.has(Var, Atom, Cast, Sqrt) }

func (t *Term) ascribed() string { return "(" + t.String() + " : " + string(t.Sort) + ")" }

// typed writes t so that Lean can tell its sort from it alone.
func (t *Term) typed(context int) string {
	if t.showsSort() {
		return t.within(context)
	}
	return t.ascribed()
}
