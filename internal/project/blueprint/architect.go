package blueprint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// AddLean adds the declarations that a Lean file tags with LeanArchitect's @[blueprint].
func (b *Builder) AddLean(text string) {
	for _, command := range leantext.Outline(text) {
		attributes, body := command.Tokens[:command.Body], command.Tokens[command.Body+1:]
		it := &item{namespace: command.Namespace}
		switch {
		case command.Keyword == "attribute":
			attributes, body = cutGroup(body)
			for _, name := range body[:min(len(body), MaxUses)] {
				it.declarations = append(it.declarations, name.Text, leantext.Qualify(command.Namespace, name.Text))
			}
			body = nil
		case command.Name != "":
			it.declarations = []string{command.Name}
		}
		at := slices.IndexFunc(attributes, func(t leantext.Token) bool { return t.Text == "blueprint" || t.Text == "blueprint?" })
		if at < 0 || len(it.declarations) == 0 {
			continue
		}
		it.label = it.declarations[0]
		it.readOptions(attributes[at+1:])
		it.readProof(body)
		b.items = append(b.items, it)
	}
}

// readOptions reads what follows the attribute's name: a label, and options such as (proof := /-- … -/).
func (it *item) readOptions(tokens []leantext.Token) {
	if len(tokens) > 0 && tokens[0].Kind == leantext.String {
		it.label, tokens = strings.Trim(tokens[0].Text, `"`), tokens[1:]
	}
	for len(tokens) > 0 && tokens[0].Text == "(" {
		var option []leantext.Token
		option, tokens = cutGroup(tokens)
		if len(option) < 4 { // a name, a colon, an equals sign and a value
			continue
		}
		switch value := option[3]; option[0].Text {
		case "proof":
			it.proof = docText(value)
		case "uses", "proofUses":
			it.readUses(option[3:])
		case "discussion":
			it.issue, _ = strconv.Atoi(value.Text) // anything else names no issue
		case "notReady":
			it.notReady = value.Text == "true"
		case "latexLabel":
			it.label = strings.Trim(value.Text, `"`)
		}
	}
}

// readUses reads a list of names and "labels". One with a minus before it is excluded.
func (it *item) readUses(tokens []leantext.Token) {
	list, _ := cutGroup(tokens)
	for i, token := range list {
		switch {
		case i > 0 && list[i-1].Text == "-":
		case token.Kind == leantext.String:
			it.labels = append(it.labels, strings.Trim(token.Text, `"`))
		case token.Kind == leantext.Name:
			it.names = append(it.names, token.Text)
		}
	}
}

// readProof reads what the tactics of a proof declare. Their doc comments are the informal proof, unless an option gives one.
func (it *item) readProof(tokens []leantext.Token) {
	var steps []string
	for i, token := range tokens {
		switch {
		case token.Kind == leantext.DocComment:
			steps = append(steps, docText(token))
		case (token.Text == "sorry_using" || token.Text == "blueprint_using") && len(it.names) < MaxUses:
			it.readUses(tokens[i+1 : min(len(tokens), i+4*MaxUses)])
		}
	}
	if it.proof == "" {
		it.proof = strings.Join(steps, "\n\n")
	}
}

func docText(comment leantext.Token) string {
	return strings.TrimSuffix(strings.TrimPrefix(comment.Text, "/--"), "-/")
}

// cutGroup returns what is inside the bracket that tokens start with, and what follows it.
func cutGroup(tokens []leantext.Token) (inside, after []leantext.Token) {
	depth := 0
	for i, token := range tokens {
		switch token.Text {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		if depth <= 0 {
			return tokens[min(1, i):i], tokens[i+1:]
		}
	}
	return nil, nil
}
