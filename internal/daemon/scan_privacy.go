package daemon

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/inode"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/node"
)

// ignoredInterval is how often git is asked what it ignores, while no Lean file changes.
const ignoredInterval = 30 * time.Second

// privacyFilter keeps the private parts of a working tree from a mesh. It marks the goals
// that git ignores, and drops all goals once the folder holds another repository.
type privacyFilter struct {
	// ignored is nil unless the node is in a private mesh. An open one hears only of what is upstream.
	ignored   repository.Ignored
	atStart   time.Time // when start's list was made; zero after the first scan
	nextCheck time.Time
	listings  pace
	replaced  chan error // gets the error that stops the node

	// These are about the scan under way.
	ownerChecked, ignoredListed, blocked bool
}

// start gives the filter the list that git made when the node joined a private mesh.
func (f *privacyFilter) start(ignored repository.Ignored, listed time.Time) {
	f.ignored, f.atStart, f.nextCheck = ignored, listed, listed.Add(ignoredInterval)
}

// listedAtStart reports whether start's list is newer than a file and all the folders above it.
func (f *privacyFilter) listedAtStart(root, path string) bool {
	for ; !f.atStart.IsZero() && !inode.ChangedSince(filepath.Join(root, path), f.atStart); path = filepath.Dir(path) {
		if path == "." {
			return true
		}
	}
	return false
}

func (d *Daemon) filtersFiles() bool { return d.mesh.kind != node.Alone && d.follow.project == nil }

// filterFile returns a file as the node may know it, and may change its goals in place.
// It asks git only now, so that the answers are no older than the file.
func (d *Daemon) filterFile(ctx context.Context, file node.File) node.File {
	f := &d.scanner.filter
	if len(file.Goals) == 0 || !d.filtersFiles() {
		return file
	}
	d.checkOwner(ctx)
	if f.ignored != nil && !f.ignoredListed && !f.listedAtStart(d.repo.Root, file.Path) {
		d.listIgnored(ctx)
	}
	if f.blocked {
		return node.File{Path: file.Path}
	}
	if f.ignored.Has(file.Path) {
		for i := range file.Goals {
			file.Goals[i].Ignored = true
		}
	}
	return file
}

// finishFiltering ends a scan. Now and then it asks git again, since an edit of .gitignore changes no goal.
func (d *Daemon) finishFiltering(ctx context.Context) {
	f := &d.scanner.filter
	if d.filtersFiles() && f.ignored != nil && time.Now().After(f.nextCheck) {
		d.checkOwner(ctx)
		d.listIgnored(ctx)
	}
	f.atStart, f.ownerChecked, f.ignoredListed = time.Time{}, false, false
}

// checkOwner blocks all goals if the folder now holds another repository. It looks once in each scan.
func (d *Daemon) checkOwner(ctx context.Context) {
	f := &d.scanner.filter
	if f.ownerChecked {
		return
	}
	f.ownerChecked, f.blocked = true, !d.data.Owner.Matches(ctx, d.repo.Root)
	if f.blocked && len(f.replaced) == 0 {
		f.replaced <- fault.Usagef("%s now holds another repository, so the node has stopped: start it again", d.repo.Root)
	}
}

func (d *Daemon) stopIfReplaced(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-d.scanner.filter.replaced:
		return err
	}
}

// listIgnored asks git what it ignores until it answers. A guess could leak a goal, or hide a strict one from the anchor.
func (d *Daemon) listIgnored(ctx context.Context) {
	f, started := &d.scanner.filter, time.Now()
	for warned := false; !f.blocked; warned = true {
		ignored, err := repository.ListIgnored(ctx, d.repo.Root)
		if err == nil {
			if !maps.Equal(ignored, f.ignored) {
				d.post(node.IgnoredFiles{Has: ignored.Has})
			}
			f.ignored, f.ignoredListed, f.nextCheck = ignored, true, time.Now().Add(max(ignoredInterval, f.listings.pauseAfter(time.Since(started))))
			return
		}
		if !warned && ctx.Err() == nil {
			d.warn(fmt.Sprintf("the node reads no edits until git can say which files it ignores: %v", err))
		}
		f.blocked = !sleep(ctx, scanInterval)
	}
}
