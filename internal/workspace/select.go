package workspace

import (
	"slices"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
)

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
		return len(ids) == 0 || ids[string(task)] || ids[project.DeclarationOf(task)] || slices.ContainsFunc(globs, matches)
	}, nil
}
