package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Limits on a project's own rules.
const (
	MaxAxioms = 1000
	// maxProofs is as many goals as a pull request's marker holds.
	maxProofs = 100
)

// PullRequests holds a project's limits on the pull requests that nodes open. One that is nil keeps its default.
type PullRequests struct {
	MaxOpen      *int `toml:"max_open"`       // from one fork
	MaxOpenTotal *int `toml:"max_open_total"` // from all
	MaxProofs    *int `toml:"max_proofs"`     // in each
}

// Goals is a set of goals, given by ids, theorems' full names, files, and globs of those.
type Goals struct{ patterns anchor.Patterns }

// Has reports whether the set holds a goal of the given file.
func (g Goals) Has(task crdt.Task, file string) bool {
	if len(g.patterns.Sources()) == 0 {
		return false
	}
	_, name, _ := strings.Cut(string(task.Declaration()), ":")
	return g.patterns.Match(task) || name != "" && g.patterns.Match(crdt.Task(name)) || g.patterns.Match(crdt.Task(file))
}

// CheckAxiom returns an error unless a project may allow an axiom of that name.
func CheckAxiom(name string) error {
	last := name[strings.LastIndexByte(name, '.')+1:]
	switch {
	case !leantext.IsName(name):
		return fmt.Errorf("%.100q is not the name of an axiom: write each one's full name, as `#print axioms` shows it", name)
	case last == "sorryAx":
		return fmt.Errorf("%s stands for `sorry`, and cannot be allowed", name)
	case slices.Contains([]string{"ofReduceBool", "ofReduceNat", "trustCompiler"}, last) || strings.Contains("."+name+".", "._native."):
		return fmt.Errorf("%s trusts compiled code, and cannot be allowed: prove that step with `decide +kernel`", name)
	}
	return nil
}

// Axioms merges lists of checked names into one sorted list. It leaves out Lean's three, which need no naming.
func Axioms(lists ...[]string) []string {
	names := slices.DeleteFunc(slices.Concat(lists...), func(name string) bool {
		return name == "propext" || name == "Classical.choice" || name == "Quot.sound"
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *checker) axioms(names []string) []string {
	at := path{"proofs", "axioms"}
	if len(names) > MaxAxioms {
		c.fail(at, "there are %d axioms: keep at most %d", len(names), MaxAxioms)
	}
	for _, name := range names {
		if err := CheckAxiom(name); err != nil {
			c.fail(at, "%v", err)
		}
	}
	return Axioms(names)
}

func (c *checker) goals(at path, sources []string) Goals {
	patterns, err := anchor.CompilePatterns(sources)
	if err != nil {
		c.fail(at, "%v", err)
	}
	return Goals{patterns}
}

func (c *checker) pullRequests(limits PullRequests) PullRequests {
	if limits.MaxOpen != nil && *limits.MaxOpen < 0 {
		c.fail(path{"pull_requests", "max_open"}, "max_open cannot be negative: write 0 for no pull requests")
	}
	if limits.MaxOpenTotal != nil && *limits.MaxOpenTotal < 0 {
		c.fail(path{"pull_requests", "max_open_total"}, "max_open_total cannot be negative: write 0 for no pull requests")
	}
	if limits.MaxProofs != nil && (*limits.MaxProofs < 1 || *limits.MaxProofs > maxProofs) {
		c.fail(path{"pull_requests", "max_proofs"}, "max_proofs takes a number from 1 to %d", maxProofs)
	}
	return limits
}
