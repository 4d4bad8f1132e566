package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/goallock"
	"github.com/qedmesh/qedmesh/node/join"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/node/pool/lake"
	"github.com/qedmesh/qedmesh/node/pool/unsorry"
	"github.com/qedmesh/qedmesh/shard"
)

// project is the user's checkout, and all that depends on its layout.
type project struct {
	root string // of the repository
	dir  string // of the Lake project within it

	unsorry  bool // its goals are unsorry's records, and not every hole
	settings unsorry.Settings
	joined   *join.Project // nil unless `join` cloned it
}

// locate finds the project that holds dir. It starts no Lean.
func locate(dir string) (p project, err error) {
	if dir == "" {
		return locateDefault()
	}
	root, err := lake.Locate(dir)
	// Records can be listed without a lakefile.
	if records, ok := unsorry.Detect(cmp.Or(root.Lake, dir)); ok && (err != nil || root.Lake == records) {
		p.unsorry, root, err = true, lake.Root{Repo: cmp.Or(root.Repo, records), Lake: records}, nil
	}
	if err != nil {
		return p, err
	}
	p.root, p.dir = root.Repo, root.Lake
	if p.settings, err = unsorry.ReadSettings(os.Getenv); err != nil {
		return p, err
	}
	p.joined, err = join.Owning(p.root)
	return p, err
}

// locateDefault finds the project here, or else the one that the user joined.
func locateDefault() (project, error) {
	here, err := locate(".")
	if err == nil || here.root != "" {
		return here, err
	}
	switch joined := join.All(); len(joined) {
	case 0:
		return here, err
	case 1:
		return locate(joined[0].LakeDir())
	default:
		return here, chooseAmong(joined)
	}
}

func chooseAmong(joined []*join.Project) error {
	var choices strings.Builder
	for _, one := range joined {
		fmt.Fprintf(&choices, "\n  --data %q for %s", one.Dir, one.URL)
	}
	return fault.Usagef("you have joined several projects, so say which:%s", choices.String())
}

// openPool opens the goals of a checkout of the project. One that is not
// trusted is built in the sandbox, as a joined one always is.
func (d *Daemon) openPool(ctx context.Context, dir string, trusted bool) (pool.Pool, error) {
	options := lake.Options{
		Dir: dir, Data: d.home.dir, Workers: d.options.Workers, Trusted: trusted && d.project.joined == nil,
		Shared: d.follow.shared, Supervisor: d.supervisor, Building: d.noteBuilding,
	}
	if !d.project.unsorry {
		return lake.Open(ctx, options)
	}
	settings := d.project.settings
	settings.Recovery = settings.Recovery || len(d.options.Goals) > 0
	return unsorry.Open(unsorry.Options{Lake: options, Settings: settings, Login: d.login, Warn: d.warn}), nil
}

func (d *Daemon) noteBuilding() {
	d.note("compiling the Lean workers, which happens once for each toolchain")
}

// projectAgent returns the agent id that the project's own tools use, if any.
func (d *Daemon) projectAgent() (string, error) {
	if !d.project.unsorry || d.options.Agent != "" {
		return "", nil
	}
	home, _ := os.UserHomeDir() // without one there is no file to find
	host, _ := os.Hostname()
	id, warning, err := d.project.settings.Agent(home, host)
	if warning != "" {
		d.warn(warning)
	}
	return id, err
}

// lockGoal keeps other provers on this machine off a goal. Its only error is
// goallock.ErrHeld.
func (d *Daemon) lockGoal(goal crdt.Subject) (release func(), err error) {
	locks, err := d.goalLocks()
	if err == nil {
		release, err = locks.Take(goal)
	}
	if err == nil || errors.Is(err, goallock.ErrHeld) {
		return release, err
	}
	d.follow.unlockable.Do(func() {
		d.warn(fmt.Sprintf("goals cannot be locked, so provers on this machine may repeat each other's work: %v; set UNSORRY_GOAL_LOCK_DIR", err))
	})
	return func() {}, nil
}

func (d *Daemon) goalLocks() (goallock.Locks, error) {
	if d.project.unsorry {
		return goallock.ForUnsorry(d.project.settings.LockDir)
	}
	return goallock.ForLake(d.project.settings.LockDir, cmp.Or(d.mesh.id, d.project.root))
}

// shards turns the user's choice into node.Config.Shards.
func (p project) shards(chosen int) int {
	switch {
	case chosen == AutoShards:
		return 0
	case p.unsorry:
		return cmp.Or(chosen, p.settings.Shards, shard.DefaultCount)
	}
	return cmp.Or(chosen, shard.DefaultCount)
}

// selection returns the test of whether the user's globs name a goal. An id
// names itself, whatever characters it holds, and in unsorry its sub-goals too.
// A declaration's name names its goals.
func (p project) selection(patterns []string) (func(crdt.Task) bool, error) {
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
