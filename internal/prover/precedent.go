package prover

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// precedent is an earlier theorem of the same file whose statement is like the hole's, so that its proof may work here too.
type precedent struct {
	Likeness float64 `json:"likeness"` // from 0 to 1
	Proof    string  `json:"proof"`    // as written, from its `:=` or its first `|`
	// Theirs and Ours are the words in the two theorems' names, and then in their statements.
	Theirs []string `json:"theirs"`
	Ours   []string `json:"ours"`
}

// byPrecedent proves a theorem as its author proved its siblings: word for word,
// and with `foldr` for `foldl` where the statements differ so.
func byPrecedent(ctx context.Context, g *goal) (proposal, error) {
	var precedents []precedent
	if len(g.path) > 0 {
		return proposal{}, nil
	}
	if err := g.askLibrary(ctx, askPrecedents, &precedents); err != nil {
		return proposal{}, err
	}
	var moves []move
	for _, p := range precedents {
		for _, text := range []string{p.adapted(), p.mirrored(), p.Proof} {
			if script := asTactics(g.State, text); script != "" {
				m := tryPrecedent.weighted(p.Likeness).weighted(p.Likeness)
				m.head = parseHead(script)
				moves = append(moves, m)
			}
		}
	}
	return proposal{moves: moves}, nil
}

// adapted replaces the words that only the precedent has by those that only we have, in their order.
func (p precedent) adapted() string {
	theirs, ours := only(p.Theirs, p.Ours), only(p.Ours, p.Theirs)
	var pairs []string
	for i := range min(len(theirs), len(ours)) {
		if len(theirs[i]) > 1 {
			pairs = append(pairs, theirs[i], ours[i])
		}
	}
	return strings.NewReplacer(pairs...).Replace(p.Proof)
}

// mirrored exchanges the first words that differ, as Lower and Upper for toLower and toUpper.
func (p precedent) mirrored() string {
	for i := range min(len(p.Theirs), len(p.Ours)) {
		if theirs, ours := p.Theirs[i], p.Ours[i]; theirs != ours {
			if stem := camelStem.FindString(theirs); stem == camelStem.FindString(ours) && stem != theirs && stem != ours {
				theirs, ours = theirs[len(stem):], ours[len(stem):]
			}
			if min(len(theirs), len(ours)) > 1 {
				return strings.NewReplacer(theirs, ours, ours, theirs).Replace(p.Proof)
			}
		}
	}
	return p.Proof
}

// only returns the words that others lacks, each once.
func only(words, others []string) []string {
	var found []string
	for _, word := range words {
		if !slices.Contains(others, word) && !slices.Contains(found, word) {
			found = append(found, word)
		}
	}
	return found
}

var (
	camelStem = regexp.MustCompile(`^[a-z]*`)
	byBlock   = regexp.MustCompile(`^:=\s*by\s`)
	// bracketed matches innermost brackets, whose commas separate no patterns.
	bracketed = regexp.MustCompile(`[(\[⟨][^(\[⟨)\]⟩]*[)\]⟩]`)
)

// asTactics rewrites what follows a signature as a tactic block, or returns nothing.
func asTactics(state State, proof string) string {
	if by := byBlock.FindString(proof); by != "" {
		return unindent(proof[len(by)-1:])
	}
	if term, ok := strings.CutPrefix(proof, ":="); ok {
		return "exact " + strings.ReplaceAll(unindent(term), "\n", "\n      ")
	}
	patterns, _, _ := strings.Cut(proof, "=>")
	for bracketed.MatchString(patterns) {
		patterns = bracketed.ReplaceAllString(patterns, "_")
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(patterns, "|"), "|")
	count := strings.Count(first, ",") + 1
	if count > len(state.Binders) {
		return ""
	}
	names := freshNames(state, state.Binders[:count])
	return "intro " + names + "\nexact match " + strings.ReplaceAll(names, " ", ", ") + " with\n  " + proof
}

// unindent moves a block to the margin by the indentation of its first line.
func unindent(block string) string {
	block = strings.TrimLeft(block, " ")
	if !strings.HasPrefix(block, "\n") {
		return block
	}
	margin := block[:len(block)-len(strings.TrimLeft(block[1:], " "))]
	return strings.TrimSpace(strings.ReplaceAll(block, margin, "\n"))
}
