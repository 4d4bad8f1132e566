package follow

import (
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// An example leaves nothing in Lean's environment, so it is known by its text.
type example struct {
	Statement string `json:"statement"` // up to and with its :=
	Count     int    `json:"count"`     // of those in the file that read the same
}

// code is a file's lines without comments.
type code []string

func codeOf(content []byte) code {
	blank := func(comment string) string { return " " + strings.Repeat("\n", strings.Count(comment, "\n")) }
	return strings.Split(leantext.MapComments(string(content), blank), "\n")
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

// keeps reports whether the example is still there.
func (c code) keeps(e example) bool {
	return e.Count > 0 && strings.Count(c.text(), e.Statement) >= e.Count
}
