package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/node"
)

// outdatedFiles is what the node was last told of files that await a new reading. A
// scan may take minutes to build their imports, and their goals may be false by then.
type outdatedFiles struct {
	mu    sync.Mutex // held from a look until its event is posted, so that events keep their order
	paths []string
	took  time.Duration // the last look
}

// noteOutdated looks at the files now, without Lean, and tells the node of any change.
func (d *Daemon) noteOutdated() {
	o := d.scanner.outdated
	o.mu.Lock()
	defer o.mu.Unlock()
	started := time.Now()
	paths := d.pool.Outdated()
	o.took = time.Since(started)
	if !slices.Equal(paths, o.paths) {
		o.paths = paths
		d.post(node.FilesOutdated{Paths: paths})
	}
}

// interval keeps the looks during a scan to a fiftieth of a core.
func (o *outdatedFiles) interval() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return max(250*time.Millisecond, 50*o.took)
}

func (o *outdatedFiles) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.paths) == 0
}

// watchingEdits runs a scan, and keeps the node told of outdated files while it lasts.
func (d *Daemon) watchingEdits(ctx context.Context, scan func() error) error {
	watch, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-watch.Done():
				return
			case <-time.After(d.scanner.outdated.interval()):
				d.noteOutdated()
			}
		}
	})
	err := scan()
	stop()
	watcher.Wait()
	if err != nil || !d.scanner.outdated.empty() {
		d.noteOutdated()
	}
	return err
}
