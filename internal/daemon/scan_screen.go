package daemon

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/node"
)

// ignoredInterval is how often git is asked what it ignores, while no Lean file changes.
const ignoredInterval = 30 * time.Second

// screen stands between the working tree and a node in a mesh. It marks the goals
// that git ignores, and lets none through if the folder now holds another repository.
type screen struct {
	checked   bool // in the scan under way
	closed    bool // nothing may pass
	ignored   repository.Ignored
	nextCheck time.Time
}

func (d *Daemon) screens() bool { return d.mesh.kind != node.Alone && d.follow.pool == nil }

// screenFile returns a file as the node may know it.
func (d *Daemon) screenFile(ctx context.Context, file node.File) node.File {
	s := &d.scanner.screen
	if len(file.Goals) == 0 || !d.screens() {
		return file
	}
	if !s.checked { // only now, so that the answers are no older than the files
		d.checkRepository(ctx)
	}
	if s.closed {
		return node.File{Path: file.Path}
	}
	if s.ignored.Has(file.Path) {
		file.Goals = slices.Clone(file.Goals)
		for i := range file.Goals {
			file.Goals[i].Ignored = true
		}
	}
	return file
}

// finishScreening ends a scan. It notices an edit of .gitignore, which changes no goal.
func (d *Daemon) finishScreening(ctx context.Context) {
	s := &d.scanner.screen
	if d.screens() && d.mesh.kind == node.Private && time.Now().After(s.nextCheck) {
		d.checkRepository(ctx)
	}
	s.checked = false
}

func (d *Daemon) checkRepository(ctx context.Context) {
	s, started := &d.scanner.screen, time.Now()
	s.checked, s.closed = true, !d.home.owner.Matches(ctx, d.project.root)
	if s.closed {
		select {
		case d.home.replaced <- fault.Usagef("%s now holds another repository, so the node has stopped: start it again", d.project.root):
		default:
		}
		return
	}
	if d.mesh.kind != node.Private || d.visiting { // an open mesh hears only of what is upstream
		return
	}
	ignored, err := d.awaitIgnored(ctx)
	if s.closed = err != nil; s.closed {
		return
	}
	if s.ignored != nil && !maps.Equal(ignored, s.ignored) {
		d.post(node.IgnoredFiles{Has: ignored.Has})
	}
	s.ignored, s.nextCheck = ignored, time.Now().Add(max(ignoredInterval, pauseAfter(time.Since(started))))
}

// awaitIgnored asks git until it answers. To guess would leak a goal, or hide a strict one from the anchor.
func (d *Daemon) awaitIgnored(ctx context.Context) (repository.Ignored, error) {
	for warned := false; ; warned = true {
		ignored, err := repository.ListIgnored(ctx, d.project.root)
		if err == nil || ctx.Err() != nil {
			return ignored, err
		}
		if !warned {
			d.warn(fmt.Sprintf("the node reads no edits until git can say which files it ignores: %v", err))
		}
		sleep(ctx, scanInterval)
	}
}
