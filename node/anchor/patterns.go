package anchor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
)

// Patterns is a set of goals, given by ids and globs. Naming a declaration, or a
// hole of one by its id, names all its holes. The zero value is empty.
type Patterns struct {
	sources []string
	exact   map[crdt.Task]bool
	globs   []*glob.Pattern
}

// CompilePatterns reads ids and globs.
func CompilePatterns(sources []string) (Patterns, error) {
	patterns := Patterns{sources: sources, exact: map[crdt.Task]bool{}}
	for _, source := range sources {
		source = string(crdt.Task(source).Declaration())
		patterns.exact[crdt.Task(source)] = true
		if !strings.ContainsAny(source, `*?[{\`) {
			continue
		}
		compiled, err := glob.Compile(source)
		if err != nil {
			return Patterns{}, fmt.Errorf("%q is not a glob (%w): put a backslash before a literal [ or {", source, err)
		}
		patterns.globs = append(patterns.globs, compiled)
	}
	return patterns, nil
}

// Match reports whether task is in the set.
func (p Patterns) Match(task crdt.Task) bool {
	declaration := task.Declaration()
	return p.names(task) || declaration != task && (p.names(declaration) || slices.ContainsFunc(task.Enclosing(), p.names))
}

func (p Patterns) names(task crdt.Task) bool {
	return p.exact[task] || slices.ContainsFunc(p.globs, func(g *glob.Pattern) bool { return g.Match(string(task)) })
}

// Sources returns the patterns as they were written.
func (p Patterns) Sources() []string { return p.sources }

// literal returns the pattern that matches task alone.
func literal(task crdt.Task) string { return glob.QuoteMeta(string(task)) }
