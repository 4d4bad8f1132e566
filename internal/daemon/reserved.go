package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/upstream/reserved"
	"github.com/qedmesh/qedmesh/node"
)

const (
	activityFile = "activity.json"
	// activityIntervals is how many fetches of upstream a node that does not submit makes for each reading of people's work.
	activityIntervals = 10
)

// reservations marks the goals that are left to people. All but activity belongs to the goroutine that scans.
type reservations struct {
	activity atomic.Pointer[forge.Activity] // nil unless the node follows an upstream on GitHub

	rules      *reserved.Rules // nil between scans
	leaveAlone manifest.Goals
	read       reservedBy // what the rules were last made from
	marked     reservedBy // and what all the files are marked by
	files      map[string]markedFile
}

// reservedBy changes when any goal may have become reserved, or free.
type reservedBy struct {
	manifest fileVersion
	activity *forge.Activity
}

// markedFile is a file as the project reported it, and the reasons that the node was told.
type markedFile struct {
	node.File
	reasons map[crdt.Task]string
}

// checkoutRoot returns the root of the files that the node works on.
func (d *Daemon) checkoutRoot() string {
	if d.follow.checkout != nil {
		return d.follow.checkout.Dir()
	}
	return d.repo.Root
}

// reservationRules returns the rules for the scan under way.
func (d *Daemon) reservationRules(ctx context.Context) *reserved.Rules {
	r, root := d.scanner.reserved, d.checkoutRoot()
	if r.rules != nil {
		return r.rules
	}
	now := reservedBy{manifestVersionIn(root), r.activity.Load()}
	if now.manifest != r.read.manifest {
		if read, err := manifest.Read(root); err == nil { // the project reports a faulty one
			r.leaveAlone = read.LeaveAlone
		}
	}
	folder, _ := filepath.Rel(d.repo.Root, d.repo.Dir) // both are absolute
	checkout := reserved.Checkout{Root: root, Lake: filepath.ToSlash(folder), FileAt: func(commit, path string) string {
		text, _ := d.follow.clone.File(ctx, git.ID(commit), path) // the link may be to another repository
		return string(text)
	}}
	r.read, r.rules = now, reserved.NewRules(checkout, r.leaveAlone, *cmp.Or(now.activity, &forge.Activity{}))
	return r.rules
}

// markReserved returns a copy of a file in which each reserved goal says why it is.
func (d *Daemon) markReserved(ctx context.Context, file node.File) node.File {
	reasons := d.reservationRules(ctx).Reasons(file)
	if len(file.Goals) == 0 {
		delete(d.scanner.reserved.files, file.Path)
	} else {
		d.scanner.reserved.files[file.Path] = markedFile{file, reasons}
	}
	file.Goals = slices.Clone(file.Goals) // the project keeps its own
	for i, goal := range file.Goals {
		file.Goals[i].Reserved = reasons[goal.Task]
	}
	return file
}

// reportReserved ends a scan. It reports the files again whose goals have been reserved or freed since they were read.
func (d *Daemon) reportReserved(ctx context.Context, report func(node.File)) {
	r := d.scanner.reserved
	if (reservedBy{manifestVersionIn(d.checkoutRoot()), r.activity.Load()}) != r.marked {
		rules := d.reservationRules(ctx)
		for _, file := range r.files {
			if !maps.Equal(rules.Reasons(file.File), file.reasons) {
				report(file.File)
			}
		}
		r.marked = r.read
	}
	r.rules = nil
}

// watchPeople has a node that follows an upstream on GitHub read what people are working on there.
// One that submits reads that before each look at the pull requests instead.
func (d *Daemon) watchPeople(ctx context.Context) {
	if d.follow.site == nil || !d.follow.site.OnGitHub() || d.repo.Traits().TitlesNameGoals {
		return
	}
	var saved forge.Activity
	_ = statefile.LoadCache(filepath.Join(d.data.Path, activityFile), &saved) // without it, all is read again
	d.scanner.reserved.activity.Store(&saved)
	if d.options.Submit.Enabled {
		return
	}
	var warned bool
	read := func(ctx context.Context) {
		_, err := d.readActivity(ctx)
		if err != nil && !warned && ctx.Err() == nil {
			d.warn(err.Error() + "; until that works, the node may try goals that people are working on")
		}
		warned = err != nil
	}
	read(ctx)
	d.onRun(func(ctx context.Context) error {
		for sleep(ctx, activityIntervals*d.follow.interval) {
			_ = d.caps.whileAllowed(ctx, func(ctx context.Context) error { // it fails only once the node stops
				read(ctx) // the next scan notices a change
				return nil
			})
		}
		return nil
	})
}

// readActivity asks GitHub what people are working on, and reports whether that has changed.
func (d *Daemon) readActivity(ctx context.Context) (changed bool, err error) {
	last := d.scanner.reserved.activity.Load()
	if last == nil {
		return false, nil
	}
	now, err := d.follow.site.ReadActivity(ctx, *last)
	if reflect.DeepEqual(now, *last) {
		return false, err
	}
	d.scanner.reserved.activity.Store(&now)
	_ = statefile.Save(filepath.Join(d.data.Path, activityFile), now) // it is only a cache
	return true, err
}

// learnReservations returns once the node knows which goals people are working on now.
func (d *Daemon) learnReservations(ctx context.Context) error {
	changed, err := d.readActivity(ctx)
	if changed {
		err = cmp.Or(err, d.rescan(ctx))
	}
	return err
}

// submissionRules reads upstream's rules for pull requests, from the node's checkout of it.
func (d *Daemon) submissionRules() (forge.Rules, error) {
	read, err := manifest.Read(d.checkoutRoot())
	if err != nil {
		return forge.Rules{}, fmt.Errorf("upstream's %w", err)
	}
	limits := read.PullRequests
	return forge.Rules{
		MaxOpen: limits.MaxOpen, MaxOpenTotal: limits.MaxOpenTotal, MaxProofs: limits.MaxProofs,
		Axioms: manifest.Axioms(read.Axioms, d.options.Axioms), Reduced: read.Reduced || d.options.Reduced,
	}, nil
}
