package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/node"
)

// commitInterval is how often git is asked whether a broken proof has been committed.
const commitInterval = 10 * time.Second

// uncommittedFilter marks the broken proofs in files with uncommitted changes, since those may be half typed.
type uncommittedFilter struct {
	root      string
	marked    map[string]node.File // the files that have marks, as the project reported them
	nextCheck time.Time
}

// scanFunc is a project's Scan.
type scanFunc func(context.Context, func(node.File)) error

// scan runs a scan and marks what it reports. Now and then it reports again the marked files that have been committed since.
func (f *uncommittedFilter) scan(ctx context.Context, now time.Time, scan scanFunc, report func(node.File)) error {
	// Git is asked only after a file has been read, so that its answer is no older.
	isUncommitted := func() func(string) bool {
		changed, err := repository.ListUncommitted(ctx, f.root)
		return func(path string) bool { return changed[path] || err != nil }
	}
	err := scan(ctx, func(file node.File) {
		delete(f.marked, file.Path)
		if slices.ContainsFunc(file.Goals, func(g node.Goal) bool { return g.Broken }) && isUncommitted()(file.Path) {
			f.marked[file.Path] = file
			file.Goals = slices.Clone(file.Goals)
			for i := range file.Goals {
				file.Goals[i].Uncommitted = file.Goals[i].Broken
			}
		}
		report(file)
	})
	if err != nil || now.Before(f.nextCheck) {
		return err
	}
	f.nextCheck = now.Add(commitInterval)
	once := sync.OnceValue(isUncommitted)
	for _, path := range slices.Sorted(maps.Keys(f.marked)) {
		if !once()(path) {
			report(f.marked[path])
			delete(f.marked, path)
		}
	}
	return nil
}

// scanProject scans the project. For a private mesh it marks what is uncommitted; an open one hears only of what is upstream.
func (d *Daemon) scanProject(ctx context.Context, report func(node.File)) error {
	if d.mesh.kind != node.Private || !d.filtersFiles() {
		return d.project.Scan(ctx, report)
	}
	if d.scanner.uncommitted == nil {
		d.scanner.uncommitted = &uncommittedFilter{root: d.repo.Root, marked: map[string]node.File{}}
	}
	return d.scanner.uncommitted.scan(ctx, time.Now(), d.project.Scan, report)
}
