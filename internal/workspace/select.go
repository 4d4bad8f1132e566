package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

// declarationOf returns the name of the declaration that contains a goal of a Lake project.
func declarationOf(task crdt.Task) string {
	name, _, _ := strings.Cut(string(task[strings.IndexByte(string(task), ':')+1:]), "#")
	return name
}

// FindGoal finds a goal by the end of its dotted name, or by its file and line.
func FindGoal(name string, goals []node.Listing) (crdt.Task, error) {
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

// Select is the function Select, but an id also selects the parts that the repository records of that goal.
func (r Repo) Select(patterns []string) (func(crdt.Task) bool, error) {
	return Select(slices.Concat(patterns, r.partGlobs(patterns)))
}

// Select returns a test of whether the user's patterns name a goal. A pattern is an id,
// whatever characters it has, a glob of ids, or a declaration's name. With none, every goal passes.
func Select(patterns []string) (func(crdt.Task) bool, error) {
	ids := map[string]bool{} // a list of sorries brings thousands
	var globs []*glob.Pattern
	for _, pattern := range patterns {
		ids[pattern] = true
		if glob.QuoteMeta(pattern) == pattern {
			continue
		}
		compiled, err := glob.Compile(pattern)
		if err != nil {
			return nil, fault.Usagef("--goal %q is not a pattern (%v); try one like 'Pool.Part01:*'", pattern, err)
		}
		globs = append(globs, compiled)
	}
	return func(task crdt.Task) bool {
		matches := func(g *glob.Pattern) bool { return g.Match(string(task)) }
		return len(ids) == 0 || ids[string(task)] || ids[declarationOf(task)] || slices.ContainsFunc(globs, matches)
	}, nil
}
