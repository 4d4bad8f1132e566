package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/internal/usertext"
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

// followService is the state of FollowUpstream or ReadUpstream.
type followService struct {
	d        *Daemon
	interval time.Duration
	upstream *follow.Upstream
	shared   []string // the user's folders that the checkout's builds read

	waitsOutOutages bool // at the start, instead of failing

	// These are set if the node follows upstream, the site unless it only joined.
	clone    git.Repo // the user's, with the site's credentials
	site     *forge.Site
	checkout *follow.Checkout
	project  *follow.Project
}

// FollowUpstream fetches upstream at the start and at intervals, if the node works on
// upstream's head or is in an open mesh.
func FollowUpstream(ctx context.Context, d *Daemon, config *node.Config) (err error) {
	f := d.follow.init(d)
	f.waitsOutOutages = !d.options.UntilIdle // somebody is waiting for that run's end
	switch {
	case f.follows():
		err = f.openCheckout(ctx, config, false)
	case config.Mesh == node.OpenMesh:
		if err := d.untilReached(ctx, f.findUpstream); err != nil {
			return err
		}
		if _, err := f.upstream.Fetch(ctx); err != nil {
			d.warn(err.Error() + "; until that works, the mesh hears of no goal")
		}
		err = f.markUnpushed(ctx)
	default:
		return nil
	}
	d.onRun(func(ctx context.Context) error {
		rescan := func() { _ = d.rescan(ctx) } // it fails only once the node stops
		f.upstream.Watch(ctx, time.Tick(f.interval), rescan, d.warn)
		return nil
	})
	return err
}

// ReadUpstream is FollowUpstream for a command. It leaves a joined project's checkout where it is,
// and for an open mesh it fetches nothing, so every goal counts as unpushed.
func ReadUpstream(ctx context.Context, d *Daemon, config *node.Config) error {
	f := d.follow.init(d)
	switch {
	case f.follows():
		return f.openCheckout(ctx, config, d.repo.Joined != nil)
	case config.Mesh == node.OpenMesh:
		return f.markUnpushed(ctx)
	}
	return nil
}

func (f *followService) init(d *Daemon) *followService {
	f.d, f.interval = d, cmp.Or(d.options.Follow.Interval, follow.DefaultInterval)
	f.upstream = &follow.Upstream{Attempts: d.repo.FetchAttempts, Backoff: d.repo.FetchBackoff, Gate: d.caps.whileAllowed}
	return f
}

// follows reports whether the node works on upstream's head, and not on the working tree.
func (f *followService) follows() bool {
	return f.d.options.Follow.Enabled || f.d.options.Submit.Enabled || f.d.repo.Joined != nil
}

// markUnpushed opens the working tree with the goals that upstream lacks marked, so that an open mesh does not hear of them.
func (f *followService) markUnpushed(ctx context.Context) error {
	goals, err := f.d.openProject(ctx, f.d.repo.Dir, true)
	if err == nil {
		f.d.project = follow.MarkUnpushed(goals, f.upstream, f.d.warn)
	}
	return err
}

func (f *followService) findUpstream(ctx context.Context) (err error) {
	f.clone, err = git.Open(ctx, f.d.repo.Root)
	if err != nil {
		return err
	}
	if joined := f.d.repo.Joined; joined != nil {
		f.upstream.Clone, f.upstream.URL, f.upstream.Branch = f.clone, joined.URL, joined.Branch
		return nil
	}
	f.site, err = forge.Locate(ctx, f.clone, os.Getenv)
	if err != nil {
		return err
	}
	if f.site.Ignored != "" {
		f.d.warn(f.site.Ignored)
	}
	f.clone = f.site.Authorize(f.clone)
	f.upstream.Clone, f.upstream.URL, f.upstream.Branch = f.clone, f.site.Upstream, f.site.Branch
	return nil
}

// openCheckout opens the node's own checkout of upstream. Unless it is to stay where it is, it moves to the head.
func (f *followService) openCheckout(ctx context.Context, config *node.Config, stay bool) error {
	d := f.d
	if err := d.untilReached(ctx, f.findUpstream); err != nil {
		return err
	}
	folder, err := filepath.Rel(d.repo.Root, d.repo.Dir)
	if err != nil {
		return err
	}
	options := follow.Options{
		Upstream: f.upstream, Dir: follow.DirIn(d.data.Path), Project: folder, Joined: d.repo.Joined != nil,
		Stay: stay, Supervisor: d.supervisor, Tell: d.note, Warn: d.warn,
	}
	if joined := d.repo.Joined; joined != nil {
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
	d.watchPeople(ctx)
	if config.Workers > 0 {
		if _, err := toolchain.Find(f.checkout.ProjectDir()); err != nil {
			return err
		}
	}
	f.project, err = f.checkout.Project(ctx, f.openGoals, func(tasks []crdt.Task) { d.post(node.GoalsMerged{Tasks: tasks}) })
	if err == nil {
		d.project = f.project
	}
	return err
}

// openGoals opens the checkout's goals. It is called at the start, and whenever upstream changes its toolchain.
func (f *followService) openGoals(ctx context.Context) (project.Project, error) {
	if lean, err := toolchain.Find(f.checkout.ProjectDir()); err == nil {
		f.d.post(node.ToolchainChosen{Version: lean.Version})
	}
	return f.d.openProject(ctx, f.checkout.ProjectDir(), false)
}

const longestOutageWait = 5 * time.Minute

// untilReached runs a step of the start that needs upstream. If the node waits out outages, it retries until the step works.
func (d *Daemon) untilReached(ctx context.Context, step func(context.Context) error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier, waits.MaxInterval = time.Second, 2, longestOutageWait
	for {
		err := d.caps.whileAllowed(ctx, step)
		wait, passing := forge.Outage(err)
		if !passing || !d.follow.waitsOutOutages || ctx.Err() != nil {
			return err
		}
		wait += waits.NextBackOff()
		d.warn(fmt.Sprintf("%v; trying again in %s", err, usertext.Duration(wait.Round(time.Second))))
		if !sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}
