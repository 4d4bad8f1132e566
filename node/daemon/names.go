package daemon

import (
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/usertext"
)

// declarationOf returns the name of the declaration that a goal of a Lake project is in.
func declarationOf(task crdt.Task) string {
	name, _, _ := strings.Cut(string(task[strings.IndexByte(string(task), ':')+1:]), "#")
	return name
}

// goalCalled finds a goal by what a person types in place of its id: the end of
// its dotted name, or its file and line.
func goalCalled(name string, goals []node.Listing) (crdt.Task, error) {
	const mostShown = 5
	var matches, declarations []string
	for _, goal := range goals {
		dotted, _, _ := strings.Cut(strings.Replace(string(goal.ID), ":", ".", 1), "#")
		if goal.Parent == "" && (strings.HasSuffix("."+dotted, "."+strings.Replace(name, ":", ".", 1)) || name == fmt.Sprintf("%s:%d", goal.File, goal.Line)) {
			matches = append(matches, string(goal.ID))
		}
		declarations = append(declarations, declarationOf(goal.ID))
	}
	switch len(matches) {
	case 0:
		return "", fault.Usagef("there is no goal %q%s; `qedmesh goals` lists them", name, usertext.Guess(declarationOf(crdt.Task(name)), declarations))
	case 1:
		return crdt.Task(matches[0]), nil
	}
	return "", fault.Usagef("%q names %d goals; give an id, such as %s", name, len(matches), strings.Join(matches[:min(len(matches), mostShown)], " or "))
}
