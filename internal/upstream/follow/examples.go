package follow

import (
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// example identifies the example that a goal is in, which has no name. It is read from the
// text while the goal is open, and only says what to look for in Lean's answer later.
type example struct {
	Statement string `json:"statement"` // up to and with its :=
	Count     int    `json:"count"`     // of those in the file that read the same
}

// in reports whether Lean's list of a file's examples still has this one.
func (e example) in(examples []string) bool {
	count := 0
	for _, source := range examples {
		if strings.Contains(codeOf(source).text(), e.Statement) {
			count++
		}
	}
	return e.Count > 0 && count >= e.Count
}

// code is the lines of Lean source, without comments.
type code []string

func codeOf(source string) code {
	blank := func(comment string) string { return " " + strings.Repeat("\n", strings.Count(comment, "\n")) }
	return strings.Split(leantext.MapComments(source, blank), "\n")
}

func (c code) text() string { return strings.Join(strings.Fields(strings.Join(c, " ")), " ") }

var exampleStart = regexp.MustCompile(`^\s*(?:noncomputable\s+)?example\b`)

// exampleAt returns the example that a line, counted from 1, is part of.
func (c code) exampleAt(line int) (example, bool) {
	last := min(line, len(c)) - 1
	for first := last; first >= 0; first-- {
		if !exampleStart.MatchString(c[first]) {
			continue
		}
		for _, inner := range c[first+1 : last+1] {
			if strings.TrimSpace(inner) != "" && indentation(inner) <= indentation(c[first]) {
				return example{}, false
			}
		}
		statement, _, found := strings.Cut(c[first:last+1].text(), ":=")
		return example{statement + ":=", strings.Count(c.text(), statement+":=")}, found
	}
	return example{}, false
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
