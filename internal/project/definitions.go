package project

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// outline returns the text up to the end of the hole's command, with the hole as `sorry`, and its commands.
func (b Brief) outline() (string, []leantext.Command) {
	text := b.Before + "sorry" + b.After
	return text, slices.DeleteFunc(leantext.Outline(text), func(c leantext.Command) bool { return c.Tokens[0].Start > len(b.Before) })
}

func textOf(file string, command leantext.Command) string {
	return file[command.Tokens[0].Start:command.Tokens[len(command.Tokens)-1].End()]
}

// Command returns the text of the command that the hole is in.
func (b Brief) Command() string {
	text, commands := b.outline()
	if len(commands) == 0 {
		return ""
	}
	return textOf(text, commands[len(commands)-1])
}

// NearDefinitions returns the definitions above the hole in its own file that the goal names, and those that
// these name in turn, in the file's order. It goes by their short names, and stops adding at about limit bytes.
func (b Brief) NearDefinitions(limit int) (texts []string) {
	text, commands := b.outline()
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
		definition := textOf(text, command)
		if named[short] && short != "" && command.Keyword != "theorem" && command.Keyword != "lemma" && len(definition) <= limit {
			limit -= len(definition)
			texts = append(texts, definition)
			note(command.Tokens[command.Body:])
		}
	}
	slices.Reverse(texts)
	return texts
}
