package worker

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// messagePlace matches the start of one of Lean's messages: the file, the line, and whether it is an error.
var messagePlace = regexp.MustCompile(`^\S+\.lean:(\d+)(:\d+: (error)?)`)

// joined is the one file that Lean is given for a unit.
type joined struct {
	text   string
	pieces []piece
}

// piece is a module within a joined file.
type piece struct {
	module *module
	after  int // the lines of the joined file that come before it
	cut    int // the module's own first lines, which the joined file lacks
}

// join writes out those of a unit's modules that are not refused. Each has a section of its own, and keeps its private names to itself.
func (u *unit) join(reserved map[string]bool) (j joined) {
	j.text = "import Lean\n"
	for _, imported := range u.imports {
		j.text += "import " + imported.name() + "\n"
	}
	for _, m := range u.modules {
		j.text += "run_cmd Lean.MonadEnv.modifyEnv (Lean.Environment.setMainModule · `" + m.name + ")\n"
		if m.refused == nil {
			j.text += "section\n"
			header := HeaderOf(m.source)
			j.pieces = append(j.pieces, piece{module: m, after: strings.Count(j.text, "\n"), cut: strings.Count(header, "\n")})
			j.text += escapeReserved(Normalize(m.source)[len(header):], reserved) + "\nend\n"
		}
	}
	return j
}

// blame marks as refused each module in which Lean found an error, with its messages at their real places.
// It reports whether the modules account for the errors.
func (j joined) blame(said string) (found bool) {
	messages, failed := map[*module]string{}, map[*module]bool{}
	var current *module
	for line := range strings.Lines(said) {
		if place := messagePlace.FindStringSubmatch(line); place != nil {
			number, _ := strconv.Atoi(place[1]) // digits
			current, number = j.locate(number)
			if current != nil {
				line = fmt.Sprint(current.file(), ":", number, place[2], line[len(place[0]):])
			}
			failed[current] = failed[current] || place[3] != ""
		}
		messages[current] += line
	}
	if failed[nil] {
		return false // the error is in what join wrote
	}
	for _, p := range j.pieces {
		if failed[p.module] {
			p.module.refused, found = &compileError{strings.TrimSpace(messages[p.module])}, true
		}
	}
	return found
}

// locate returns the module that a line of the joined file is from, if any, and the line's number there.
func (j joined) locate(line int) (m *module, number int) {
	for _, p := range j.pieces {
		if line > p.after {
			m, number = p.module, line-p.after+p.cut
		}
	}
	return m, number
}
