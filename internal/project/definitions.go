package project

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Command returns the text of the command that the hole is in, with the hole as `sorry`.
func (b Brief) Command() string {
	text := b.Before + "sorry"
	commands := leantext.Outline(text)
	if len(commands) == 0 {
		return ""
	}
	return text[commands[len(commands)-1].Tokens[0].Start:] + b.After
}

// NearDefinitions returns the definitions above the hole in its own file that the goal names, and those that
// these name in turn, in the file's order. It goes by their short names, and stops adding at about limit bytes.
func (b Brief) NearDefinitions(limit int) (texts []string) {
	text := b.Before + "sorry"
	commands := leantext.Outline(text)
	if len(commands) == 0 {
		return nil
	}
	above, named := commands[:len(commands)-1], map[string]bool{}
	note := func(tokens []leantext.Token) {
		for _, token := range tokens {
			if token.Kind == leantext.Name {
				for part := range strings.SplitSeq(token.Text, ".") {
					named[part] = true
				}
			}
		}
	}
	note(commands[len(above)].Tokens)
	note(slices.Collect(leantext.Tokens(b.State)))
	for _, command := range slices.Backward(above) { // a definition names only those above it
		short := command.Name[strings.LastIndexByte(command.Name, '.')+1:]
		definition := text[command.Tokens[0].Start:command.Tokens[len(command.Tokens)-1].End()]
		if named[short] && short != "" && command.Keyword != "theorem" && command.Keyword != "lemma" && len(definition) <= limit {
			limit -= len(definition)
			texts = append(texts, definition)
			note(command.Tokens[command.Body:])
		}
	}
	slices.Reverse(texts)
	return texts
}
