package usertext

import (
	"fmt"
	"strings"

	"github.com/xrash/smetrics"
)

// Nearest returns the name that word is most likely a misspelling of.
func Nearest(word string, names []string) (string, bool) {
	fold := func(text string) string {
		return strings.Trim(strings.ToLower(strings.ReplaceAll(text, "_", "-")), "-")
	}
	word = fold(word)
	best, fewest := "", max(3, len(word)*2/3)
	for _, name := range names {
		// The difference in length bounds the edits, and spares a long word the comparison.
		if name == "" || max(len(word)-len(name), len(name)-len(word)) >= fewest {
			continue
		}
		if edits := smetrics.WagnerFischer(word, fold(name), 1, 1, 2); edits < fewest {
			best, fewest = name, edits
		}
	}
	return best, best != ""
}

// Guess is a clause for an error about word, which is empty if no name is near it.
func Guess(word string, names []string) string {
	if near, ok := Nearest(word, names); ok {
		return fmt.Sprintf(" (did you mean %s?)", near)
	}
	return ""
}
