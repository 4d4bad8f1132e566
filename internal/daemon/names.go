package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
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

// selection returns the test of whether the user's globs name a goal. An id
// names itself, whatever characters it holds, and in unsorry its sub-goals too.
// A declaration's name names its goals.
func (p repo) selection(patterns []string) (func(crdt.Task) bool, error) {
	ids := map[string]bool{} // a list of sorries brings thousands
	var globs []*glob.Pattern
	for _, pattern := range patterns {
		ids[pattern] = true
		if p.unsorry && unsorry.IsID(pattern) {
			pattern += "-*"
		}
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

// noteUnmatched tells the user of a node that keeps watching if --goal names no goal yet.
func (d *Daemon) noteUnmatched(ctx context.Context) error {
	if len(d.options.Goals) == 0 || d.options.UntilIdle || d.visiting || d.rescan(ctx) != nil {
		return nil
	}
	goals, err := ask(ctx, d, (*node.Node).Goals)
	if err == nil && !slices.ContainsFunc(goals, func(goal node.Listing) bool { return d.scanner.selection(goal.ID) }) {
		d.note("no goal matches --goal so far; `qedmesh goals` lists the ids")
	}
	return nil
}
