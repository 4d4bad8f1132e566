package repair

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

type (
	span   = prooftext.Span
	splice = prooftext.Splice
)

// draft is a version of the proof, and what Lean made of it.
type draft struct {
	project.Draft
	project.Elaborated
}

func (d draft) at(s span) string { return d.Text[s.Start:s.Stop] }

// edited returns the draft's text with a splice made in its proof.
func (d draft) edited(s splice) project.Draft {
	return project.Draft{
		Text:  d.Text[:s.Start] + s.Text + d.Text[s.Stop:],
		Proof: span{Start: d.Proof.Start, Stop: d.Proof.Stop + len(s.Text) - (s.Stop - s.Start)},
	}
}

func replace(s span, text string) splice { return splice{Start: s.Start, Stop: s.Stop, Text: text} }

func insert(at int, text string) splice { return splice{Start: at, Stop: at, Text: text} }

func encloses(outer, inner span) bool { return outer.Start <= inner.Start && inner.Stop <= outer.Stop }

func (d draft) lineStart(at int) int { return strings.LastIndexByte(d.Text[:at], '\n') + 1 }

func (d draft) lineEnd(at int) int {
	line, _, _ := strings.Cut(d.Text[at:], "\n")
	return at + len(line)
}

// newLine starts a line that is aligned with a position.
func (d draft) newLine(at int) string {
	return "\n" + strings.Repeat(" ", utf8.RuneCountInString(d.Text[d.lineStart(at):at]))
}

// commentsIn returns the comments in a span, line by line.
func (d draft) commentsIn(s span) (lines []string) {
	for token := range leantext.Tokens(d.at(s)) {
		if token.IsComment() {
			for line := range strings.SplitSeq(token.Text, "\n") {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	return lines
}

// without removes the items from first to last of a list or a block, with one separator. It keeps their comments.
func (d draft) without(items []*project.Syntax, first, last int) splice {
	cut := span{Start: items[first].Start, Stop: items[last].Stop}
	if last+1 < len(items) && (first == 0 || d.startsLine(cut.Start) || !d.startsLine(items[last+1].Start)) {
		cut.Stop = items[last+1].Start
		var kept strings.Builder
		for _, comment := range d.commentsIn(cut) {
			kept.WriteString(comment + d.newLine(cut.Start))
		}
		return replace(cut, kept.String())
	}
	if first == 0 {
		return replace(cut, "")
	}
	between := span{Start: items[first-1].Stop, Stop: cut.Start}
	cut.Start = between.Start
	comments := d.commentsIn(cut)
	if len(comments) == 0 {
		return replace(cut, "")
	}
	lead := d.newLine(items[0].Start)
	if sameLine, _, _ := strings.Cut(d.at(between), "\n"); strings.Contains(sameLine, "--") {
		lead = sameLine[:strings.Index(sameLine, "--")]
	}
	return replace(cut, lead+strings.Join(comments, d.newLine(items[0].Start)))
}

func (d draft) startsLine(at int) bool { return strings.TrimSpace(d.Text[d.lineStart(at):at]) == "" }

// path lists nested nodes, the outermost first.
type path []*project.Syntax

// pathTo returns the nodes that enclose a span.
func (d draft) pathTo(s span) (found path) {
	for nodes := d.Trees; ; {
		at := slices.IndexFunc(nodes, func(n *project.Syntax) bool { return encloses(n.Span, s) && s.Start < n.Stop })
		if at < 0 {
			return found
		}
		found, nodes = append(found, nodes[at]), nodes[at].Children
	}
}

// Kinds of node.
const (
	kindSequence = "tacticSeq"
	kindThen     = "tactic_<;>_"
	kindAlts     = "inductionAlts"
	kindAlt      = "inductionAlt"
	kindName     = "ident"
)

// closers are the kinds of node whose sequence of tactics must leave no goal.
var closers = []string{"byTactic", "byTactic'", "cdot", "case", "tacticNext_=>_", kindAlt, "matchAlt"}

// isBlock reports whether the node at an index is a sequence of tactics that must leave no goal.
func (p path) isBlock(i int) bool {
	return p[i].Kind == kindSequence && len(p[i].Children) > 0 && (i == 0 || slices.Contains(closers, p[i-1].Kind))
}

func (p path) isTactic(i int) bool {
	if i == 0 || p[i].Kind == kindSequence {
		return false
	}
	parent := p[i-1].Kind
	return parent == kindSequence || parent == kindThen || parent == kindAlts && p[i].Kind != kindAlt
}

// innermost returns the index of the last node that passes a test, or -1.
func (p path) innermost(test func(int) bool) int {
	i := len(p) - 1
	for i >= 0 && !test(i) {
		i--
	}
	return i
}

// descendants returns a node and all below it that are of some kinds, in order.
func descendants(n *project.Syntax, kinds ...string) (found []*project.Syntax) {
	if slices.Contains(kinds, n.Kind) {
		found = append(found, n)
	}
	for _, child := range n.Children {
		found = append(found, descendants(child, kinds...)...)
	}
	return found
}
