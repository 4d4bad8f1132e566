package answer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// ErrNoProof is the error for an offer with no step but `sorry`.
var ErrNoProof = errors.New("the text holds no proof")

// harmless lists the commands that an offer may hold though the file lacks them. Theorems
// become steps of the proof, and the others are left out.
var harmless = []string{"theorem", "lemma", "example", "import", "open", "set_option", "section", "end", "#"}

// Offered reads a text that is meant as one proof, and returns it as a tactic block. If it may as
// well be a term, term is that reading. The place is asked for only if the text declares something.
func Offered(text string, place func() Place) (tactics, term string, err error) {
	code := tidy(text)
	if blocks := fenced(code); len(blocks) > 0 {
		code = blocks[0]
	}
	code = dedent(withoutComments(code))
	var at Place
	if commands := leantext.Outline(code); slices.ContainsFunc(commands, leantext.Command.Declares) {
		at = place()
		if err := checkCommands(commands, leantext.Outline(tidy(at.Above))); err != nil {
			return "", "", err
		}
	}
	tactics = newSite(at).tactics(code)
	if noProof.MatchString(tactics) {
		return "", "", ErrNoProof
	}
	if tactics == code {
		term = asTactics(code)
	}
	return tactics, term, nil
}

// IsWrapped reports whether a text is more than a proof: it has a Markdown fence, or declares something.
func IsWrapped(text string) bool {
	text = tidy(text)
	return len(fenced(text)) > 0 || slices.ContainsFunc(leantext.Outline(text), leantext.Command.Declares)
}

// checkCommands returns an error for the first command that would change the file outside the hole.
func checkCommands(offered, file []leantext.Command) error {
	same := func(a, b leantext.Token) bool { return a.Text == b.Text }
	for _, command := range offered {
		words := command.Tokens[command.Body:]
		repeats := func(other leantext.Command) bool { return slices.EqualFunc(words, other.Tokens[other.Body:], same) }
		if !slices.Contains(harmless, command.Keyword) && !slices.ContainsFunc(file, repeats) {
			return fmt.Errorf("an offer fills one hole and may bring only theorems, so it cannot add or change `%s`",
				strings.TrimSpace(command.Keyword+" "+shortName(command.Name)))
		}
	}
	return nil
}
