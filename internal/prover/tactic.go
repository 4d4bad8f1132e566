package prover

import (
	"slices"
	"strings"
	"unicode"
)

// tacticName is the first word of a tactic.
type tacticName string

// The tactics that the search and the tidier treat specially.
const (
	cases, funCases, funInduction tacticName = "cases", "fun_cases", "fun_induction"
	simp, simpAll, simpa          tacticName = "simp", "simp_all", "simpa"
	decide, grind, omega, rfl     tacticName = "decide", "grind", "omega", "rfl"
	ext, ext1, rw, unfold         tacticName = "ext", "ext1", "rw", "unfold"
)

// flag is a setting that a tactic may not need once a proof is found.
type flag string

const kernelFlag, laxFlag, dischargeFlag flag = "+kernel", "+lax", "(disch := omega)"

// head is a tactic up to its list of facts. The search bans and compares moves by it.
type head struct {
	name     tacticName
	argument string // flags, names or a term
	only     bool
}

// boundedRfl heeds its limit on a closed equation, which rfl hands to a kernel that nothing can stop.
var boundedRfl = head{name: "exact", argument: "rfl"}

// parseHead reads a tactic that comes as text: from the table, from arithmetic, or from another proof.
func parseHead(text string) head {
	text, only := strings.CutSuffix(text, " only")
	name, argument, _ := strings.Cut(text, " ")
	return head{tacticName(name), argument, only}
}

// is reports whether the head is that name and nothing else.
func (h head) is(name tacticName) bool { return h == head{name: name} }

func (h head) text() string {
	text := string(h.name) + clause(" ", h.argument)
	if h.only {
		text += " only"
	}
	return text
}

// opensBlock reports whether the argument has a `by`, which would swallow a `<;>` after it.
func (h head) opensBlock() bool { return strings.Contains(h.text(), " by ") }

// clause returns a keyword with its text, or nothing if there is no text.
func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return keyword + text
}

// without returns the move with a flag taken out, also from the tactics inside its argument and its setup.
func (m move) without(f flag) move {
	m.head, m.setup = parseHead(strings.ReplaceAll(m.text(), " "+string(f), "")), slices.Clone(m.setup)
	for i, line := range m.setup {
		m.setup[i] = strings.ReplaceAll(line, " "+string(f), "")
	}
	return m
}

// tactic writes the move's own tactic, without its setup and its arms.
func (m move) tactic() string {
	text, using := m.text(), m.using
	if before, term, ok := strings.Cut(text, " using "); ok && m.name == simpa { // its facts go before its term
		text, using = before, term
	}
	if len(m.facts) > 0 || m.only {
		text += " [" + strings.Join(m.facts, ", ") + "]"
	}
	return text + clause(" generalizing ", strings.Join(m.generalizing, " ")) + clause(" using ", using) + clause(" at ", m.location)
}

// body is the move's setup and its tactic.
func (m move) body() string { return strings.Join(append(slices.Clone(m.setup), m.tactic()), "\n") }

// lines are the move's tactics, without its arms.
func (m move) lines() []string {
	lines := strings.Split(m.body(), "\n")
	if names := m.renamed(); len(names) > 0 {
		return slices.Insert(lines, 0, "rename_i "+strings.Join(names, " "))
	}
	return lines
}

// script is the move as Lean runs it, with every subgoal left open.
func (m move) script() string {
	script := strings.Join(m.lines(), "\n")
	if len(m.arms) > 0 {
		script += " with | " + strings.Join(m.arms, " => ?_ | ") + " => ?_"
	}
	return script
}

// renamed lists the arguments of the `rename_i` that names the unnamed locals which the move mentions.
func (m move) renamed() (names []string) {
	if len(m.unnamed) == 0 {
		return nil
	}
	words := strings.FieldsFunc(m.body(), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_'!?«»", r)
	})
	for _, name := range m.unnamed {
		if slices.Contains(words, name) {
			names = append(names, name)
		} else if len(names) > 0 {
			names = append(names, "_")
		}
	}
	return names
}
