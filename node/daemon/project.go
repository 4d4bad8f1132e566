package daemon

import (
	"context"
	"slices"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/node/pool/lake"
	"github.com/qedmesh/qedmesh/shard"
)

// project is the user's checkout, and all that depends on its layout.
type project struct {
	root string // of the repository
	dir  string // of the Lake project within it
}

// locate finds the project that holds dir. It starts no Lean.
func locate(dir string) (project, error) {
	root, err := lake.Locate(dir)
	return project{root: root.Repo, dir: root.Lake}, err
}

// openPool opens the goals of a checkout of the project. One that is not
// trusted is built in the sandbox.
func (d *Daemon) openPool(ctx context.Context, dir string, trusted bool) (pool.Pool, error) {
	return lake.Open(ctx, lake.Options{Dir: dir, Data: d.home.dir, Workers: d.options.Workers, Trusted: trusted, Supervisor: d.supervisor, Building: d.noteBuilding})
}

func (d *Daemon) noteBuilding() {
	d.warn("compiling the Lean workers, which happens once for each toolchain")
}

// projectAgent returns the agent id that the project's own tools use, if any.
func (*Daemon) projectAgent() string { return "" }

// lockGoal keeps other provers on this machine off a goal. Its only error is
// goallock.ErrHeld.
func (*Daemon) lockGoal(crdt.Subject) (release func(), err error) { return func() {}, nil }

// shards turns the user's choice into node.Config.Shards.
func (project) shards(chosen int) int {
	switch chosen {
	case 0:
		return shard.DefaultCount
	case AutoShards:
		return 0
	}
	return chosen
}

// selection returns the test of whether the user's globs name a goal. An id
// names itself, whatever characters it holds.
func (project) selection(patterns []string) (func(crdt.Task) bool, error) {
	globs := make([]*glob.Pattern, len(patterns))
	for i, pattern := range patterns {
		var err error
		if globs[i], err = glob.Compile(pattern); err != nil {
			return nil, fault.Usagef("--goal %q is not a pattern (%v); try one like 'Pool.Part01:*'", pattern, err)
		}
	}
	return func(task crdt.Task) bool {
		matches := func(g *glob.Pattern) bool { return g.Match(string(task)) }
		return len(patterns) == 0 || slices.Contains(patterns, string(task)) || slices.ContainsFunc(globs, matches)
	}, nil
}
