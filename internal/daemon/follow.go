package daemon

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// FollowOptions are the user's choices.
type FollowOptions struct {
	// Enabled makes the node work on upstream's head, and not on the working
	// tree. Submitting and joining imply it.
	Enabled  bool
	Interval time.Duration // between fetches; zero for the default
}

// followService keeps the node in step with upstream.
type followService struct {
	d        *Daemon
	interval time.Duration
	upstream *follow.Upstream // nil if the node has no need of it
	shared   []string         // the user's folders that the checkout's builds read

	// These are set if the node follows upstream, the site unless it only joined.
	clone    git.Repo // the user's, with the site's credentials
	site     *forge.Site
	checkout *follow.Checkout
	pool     *follow.Pool
}

func (f *followService) open(ctx context.Context, d *Daemon, config *node.Config) error {
	f.d, f.interval = d, cmp.Or(d.options.Follow.Interval, follow.DefaultInterval)
	follows := d.options.Follow.Enabled || d.options.Submit.Enabled || d.project.joined != nil
	if !follows && config.Mesh != node.OpenMesh {
		return nil
	}
	f.upstream = &follow.Upstream{Attempts: d.project.settings.FetchAttempts, Backoff: d.project.settings.FetchBackoff, Gate: d.caps.whileAllowed}
	if !follows {
		return f.guardTree(ctx)
	}
	if err := d.untilReached(ctx, f.findUpstream); err != nil {
		return err
	}
	return f.openCheckout(ctx, config)
}

// guardTree keeps from an open mesh the goals that only the working tree has.
func (f *followService) guardTree(ctx context.Context) error {
	d := f.d
	if !d.visiting { // a mere look waits for no network, and releases nothing
		if err := d.untilReached(ctx, f.findUpstream); err != nil {
			return err
		}
		if _, err := f.upstream.Fetch(ctx); err != nil {
			d.warn(err.Error() + "; until that works, the mesh hears of no goal")
		}
	}
	tree, err := d.openPool(ctx, d.project.dir, true)
	if err == nil {
		d.pool = follow.Guard(tree, f.upstream, d.warn)
	}
	return err
}

func (f *followService) findUpstream(ctx context.Context) (err error) {
	if f.clone, err = git.Open(ctx, f.d.project.root); err != nil {
		return err
	}
	if joined := f.d.project.joined; joined != nil {
		f.upstream.Clone, f.upstream.URL, f.upstream.Branch = f.clone, joined.URL, joined.Branch
		return nil
	}
	if f.site, err = forge.Locate(ctx, f.clone, os.Getenv); err != nil {
		return err
	}
	if f.site.Ignored != "" {
		f.d.warn(f.site.Ignored)
	}
	f.clone = f.site.Authorize(f.clone)
	f.upstream.Clone, f.upstream.URL, f.upstream.Branch = f.clone, f.site.Upstream, f.site.Branch
	return nil
}

func (f *followService) openCheckout(ctx context.Context, config *node.Config) error {
	d := f.d
	folder, err := filepath.Rel(d.project.root, d.project.dir)
	if err != nil {
		return err
	}
	options := follow.Options{
		Upstream: f.upstream, Dir: follow.DirIn(d.home.dir), Project: folder, Joined: d.project.joined != nil,
		Stay: d.visiting && d.project.joined != nil, Supervisor: d.supervisor, Tell: d.note, Warn: d.warn,
	}
	if joined := d.project.joined; joined != nil {
		options.Install = func(ctx context.Context, dir string) error { return joined.InstallLean(ctx, dir, io.Discard) }
	}
	err = d.untilReached(ctx, func(ctx context.Context) (err error) {
		f.checkout, err = follow.Open(ctx, options)
		return err
	})
	if err != nil {
		return err
	}
	f.shared = f.checkout.Shared()
	if config.Workers > 0 {
		if _, err := toolchain.Find(f.checkout.ProjectDir()); err != nil {
			return err
		}
	}
	f.pool, err = f.checkout.Pool(ctx, f.openGoals, func(tasks []crdt.Task) { d.post(node.GoalsMerged{Tasks: tasks}) })
	if err == nil {
		d.pool = f.pool
	}
	return err
}

// openGoals is called at the start, and whenever upstream changes its toolchain.
func (f *followService) openGoals(ctx context.Context) (project.Project, error) {
	if lean, err := toolchain.Find(f.checkout.ProjectDir()); err == nil {
		f.d.post(node.ToolchainChosen{Version: lean.Version})
	}
	return f.d.openPool(ctx, f.checkout.ProjectDir(), false)
}

func (f *followService) run(ctx context.Context) error {
	if f.upstream != nil && !f.d.visiting {
		rescan := func() { _ = f.d.rescan(ctx) } // it fails only once the node stops
		f.upstream.Watch(ctx, time.Tick(f.interval), rescan, f.d.warn)
	}
	return nil
}

func (*followService) perform(node.Effects) {}
