package lake

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

var (
	sorryMakers = []string{"sorry", "admit", "sorryAx", "admitGoal", "mkSorry", "mkLabeledSorry"}
	// syntaxWords are those of a command that defines syntax, or a program that elaborates it.
	syntaxWords = []string{"macro", "macro_rules", "notation", "elab", "elab_rules", "Tactic", "TacticM", "TermElab", "TermElabM", "MacroM", "MetaM"}
	// These match tokens with a space between them: a structure, and what is in the parentheses of an argument.
	fieldDefault    = regexp.MustCompile(`\b(structure|class) .* : = by .*\b(sorry|admit)\b`)
	argumentDefault = regexp.MustCompile(`^[^():]+ : [^=].* : = by .*\b(sorry|admit)\b`)
)

// lendsSorry reports whether a file could give a sorry to one that imports it and never spells the word:
// by a macro, an elaborator or a default tactic. It only chooses files to read; Lean says what is a hole.
func lendsSorry(data []byte) bool {
	if !bytes.Contains(data, []byte("orry")) && !bytes.Contains(data, []byte("admit")) {
		return false
	}
	text := string(data)
	var command []string
	for token := range leantext.Tokens(text) {
		if token.Kind == leantext.Space || token.IsComment() {
			continue
		}
		if startsLine := token.Start > 0 && text[token.Start-1] == '\n'; startsLine && token.Text != "|" {
			if commandLends(command) {
				return true
			}
			command = command[:0]
		}
		command = append(command, token.Text[strings.LastIndexByte(token.Text, '.')+1:])
	}
	return commandLends(command)
}

// commandLends looks at the tokens of one command, with each name cut to its last part.
func commandLends(command []string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(command, func(token string) bool { return slices.Contains(words, token) })
	}
	switch {
	case !has(sorryMakers...):
		return false
	case has(syntaxWords...), has("structure", "class") && fieldDefault.MatchString(strings.Join(command, " ")):
		return true
	}
	depth, start := 0, 0
	for i, token := range command {
		switch {
		case token == "(":
			if depth == 0 {
				start = i + 1
			}
			depth++
		case token == ")" && depth > 0:
			depth--
			if depth == 0 && argumentDefault.MatchString(strings.Join(command[start:i], " ")) {
				return true
			}
		case token == ":" && depth == 0: // the arguments end here
			return false
		}
	}
	return false
}

// mayHaveHole reports whether Lean has to read a file to find its holes.
func (t *tree) mayHaveHole(s *source) bool {
	return s != nil && s.flaw == "" && (s.spellsHole || t.borrowsSorry[s])
}
