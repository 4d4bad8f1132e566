package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const repoRoot = "../.."

// page is one file of the manual.
type page struct {
	path    string // from the repository's root
	blocks  []codeBlock
	spans   []string // of code within the text
	links   []string
	anchors []string
}

// codeBlock is a block of code. Its fence's words are a language and then, if a test
// is to run it, "run" and the name of whoever types it.
type codeBlock struct {
	language string
	runs     bool
	who      string
	text     string
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func readManual(t *testing.T) (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/internals/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repoRoot, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			pages = append(pages, readPage(strings.TrimPrefix(path, repoRoot+"/"), source))
		}
	}
	require.NotEmpty(t, pages)
	return pages
}

func readPage(path string, source []byte) page {
	p := page{path: path}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the walker never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, codeBlock{text: string(n.Lines().Value(source))})
		case *ast.FencedCodeBlock:
			words := make([]string, 3)
			if n.Info != nil {
				copy(words, strings.Fields(string(n.Info.Value(source))))
			}
			p.blocks = append(p.blocks, codeBlock{words[0], words[1] == "run", words[2], string(n.Lines().Value(source))})
		case *ast.CodeSpan:
			var span []byte
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				span = append(span, part.(*ast.Text).Value(source)...)
			}
			p.spans = append(p.spans, strings.ReplaceAll(string(span), "\n", " "))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			title := notInAnchors.ReplaceAllString(strings.ToLower(string(n.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// commandLines returns a block's lines of shell: for a workflow, those of its steps that call qedmesh.
func (b codeBlock) commandLines(t *testing.T) []string {
	switch b.language {
	case "", "sh", "bash":
		return shellLines(b.text)
	case "yaml":
		var workflow struct {
			Jobs map[string]struct{ Steps []struct{ Run string } }
		}
		require.NoError(t, yaml.Unmarshal([]byte(b.text), &workflow))
		var lines []string
		for _, job := range workflow.Jobs {
			for _, step := range job.Steps {
				lines = append(lines, slices.DeleteFunc(shellLines(step.Run), func(line string) bool { return !callsQedmesh.MatchString(line) })...)
			}
		}
		return lines
	}
	return nil
}

func shellLines(script string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(script, "\\\n", " "), func(r rune) bool { return r == '\n' })
}

var callsQedmesh = regexp.MustCompile(`^[^#]*?(?:^|[\s(]|bin/)qedmesh [a-z-]`)

// callsIn returns the arguments of each call of qedmesh in a line of shell.
func callsIn(line string) (calls [][]string, err error) {
	if !callsQedmesh.MatchString(line) {
		return nil, nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, err
	}
	for n := range syntax.Preorder(script) {
		call, ok := n.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			value, _ := expand.Literal(&expand.Config{}, word) // a substitution's value does not matter
			words = append(words, value)
		}
		at := slices.IndexFunc(words, func(word string) bool { return word == "qedmesh" || strings.HasSuffix(word, "bin/qedmesh") })
		if at == 0 || at > 0 && words[0] == "timeout" {
			calls = append(calls, words[at+1:])
		}
	}
	return calls, nil
}
