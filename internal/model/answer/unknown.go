package answer

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var unknownTactic = regexp.MustCompile(`<proof>:(\d{1,9}):(\d{1,9}): unknown tactic`)

// WithoutUnknown puts `sorry` for the tactic that Lean's errors call unknown, if
// there is one. Models reach for Mathlib's in any project, and a proof that does
// not parse cannot be mended.
func WithoutUnknown(proof, errors string) (string, bool) {
	at := unknownTactic.FindStringSubmatch(errors)
	if at == nil {
		return proof, false
	}
	row, _ := strconv.Atoi(at[1])
	column, _ := strconv.Atoi(at[2])
	lines := strings.Split(proof, "\n")
	if row < 1 || row > len(lines) {
		return proof, false
	}
	line := []rune(lines[row-1])
	start := min(column, len(line)) // Lean points into the tactic's name
	for start > 0 && (unicode.IsLetter(line[start-1]) || line[start-1] == '_') {
		start--
	}
	before, below := string(line[:start]), row
	least := margin(lines[row-1])
	if strings.TrimLeft(before, " ·") == "" {
		least = start
	}
	for below < len(lines) && margin(lines[below]) > least {
		below++
	}
	call := strings.Join(append([]string{string(line[start:])}, lines[row:below]...), "\n")
	lines[row-1] = before + "sorry" + call[tacticEnd(call):]
	return strings.Join(append(lines[:row:row], lines[below:]...), "\n"), true
}

// tacticEnd finds where a tactic gives way to the term or the block around it.
func tacticEnd(text string) int {
	depth := 0
	for i, r := range text {
		switch {
		case strings.ContainsRune("([{⟨", r):
			depth++
		case strings.ContainsRune(")]}⟩", r):
			depth--
			if depth < 0 {
				return i
			}
		case r == ',' && depth == 0:
			return i
		}
	}
	return len(text)
}
