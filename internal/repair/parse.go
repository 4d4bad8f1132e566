package repair

import (
	"context"
	"regexp"
	"strings"
)

// maxMisparsed bounds how many lines that do not parse are given up in one proof.
const maxMisparsed = 12

// beforeTactic matches a line up to the last point after which a tactic starts.
var beforeTactic = regexp.MustCompile(`^(.*(\bby\b|=>|;|<;>|·))? *`)

// makeParse edits a proof until it parses. It indents the proof, or else puts a tactic that
// fails in the place of one that Lean cannot read, which is then mended as any other.
func (m *mender) makeParse(ctx context.Context, d draft) draft {
	for range maxMisparsed {
		if d.Parses || len(d.Errors) == 0 || m.isSpent() {
			break
		}
		at := min(max(d.Errors[0].Start, d.Proof.Start), d.Proof.Stop)
		best := d
		for _, edit := range []splice{indented(d), unreadable(d, at)} {
			next := m.try(ctx, d.edited(edit), span{})
			if next.Parses || len(next.Errors) > 0 && linesAfter(next, next.Errors[0].Start) < linesAfter(d, at) {
				best = next
				break
			}
		}
		if best.Text == d.Text {
			break
		}
		d = best
	}
	return d
}

func linesAfter(d draft, at int) int { return strings.Count(d.Text[min(at, len(d.Text)):], "\n") }

var lineWithText = regexp.MustCompile(`\n([^\n])`)

func indented(d draft) splice {
	return replace(d.Proof, lineWithText.ReplaceAllString(d.Source(), "\n  $1"))
}

// unreadable replaces the tactic around a position, up to the end of its line or its comment.
func unreadable(d draft, at int) splice {
	start := max(d.lineStart(at), d.Proof.Start)
	start += len(beforeTactic.FindString(d.Text[start:at]))
	code, _, _ := strings.Cut(d.Text[start:max(start, min(d.lineEnd(at), d.Proof.Stop))], "--")
	return replace(span{Start: start, Stop: start + len(strings.TrimRight(code, " "))}, "fail")
}
