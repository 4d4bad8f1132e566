package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// scanInterval is how often a small project is read again.
const scanInterval = 2 * time.Second

// pauseAfter returns how long to wait after a scan that found no change. Watching
// for edits takes a five-hundredth of a core, or where that would notice them
// too late, as in a very large project, at most a hundredth.
func pauseAfter(scan time.Duration) time.Duration {
	const patience = 10 * time.Second
	return max(scanInterval, min(500*scan, patience), 100*scan)
}

type scanner struct {
	requests  chan chan struct{} // each is closed after the next scan
	selection func(crdt.Task) bool
	read      bool // the last scan went through
	// undecided holds the files that Lean could not finish reading.
	undecided map[string]bool
	outdated  *outdatedFiles
	screen    screen
}

func newScanner() scanner {
	return scanner{requests: make(chan chan struct{}), undecided: map[string]bool{}, outdated: &outdatedFiles{}}
}

// scan keeps the node's goals in step with the project's files. Only a failure
// of the first reading is fatal: later the user may be in the middle of an edit.
func (d *Daemon) scan(ctx context.Context) error {
	if _, err := d.scanOnce(ctx); err != nil {
		return err
	}
	var lastWarning string
	for pause := scanInterval; ; {
		request := make(chan struct{})
		select {
		case <-ctx.Done():
			return nil
		case request = <-d.scanner.requests:
			// The first reading began after the command, and left out nothing. Only submit moves the checkout since.
			if d.visiting && d.project.unsorry && !d.options.Submit.Enabled {
				close(request)
				continue
			}
		case <-time.After(pause):
		}
		started := time.Now()
		changed, err := d.scanOnce(ctx)
		close(request)
		if pause = scanInterval; !changed {
			pause = pauseAfter(time.Since(started))
		}
		switch {
		case err == nil:
			lastWarning = ""
		case ctx.Err() == nil && err.Error() != lastWarning:
			lastWarning = err.Error()
			d.warn(lastWarning)
		}
	}
}

func (d *Daemon) scanOnce(ctx context.Context) (changed bool, err error) {
	defer d.finishScreening(ctx)
	report := func(file node.File) {
		file = d.screenFile(ctx, file)
		if !changed {
			changed = true
			d.post(node.PoolRead{Stale: true})
		}
		if delete(d.scanner.undecided, file.Path); file.Undecided {
			d.scanner.undecided[file.Path] = true
		}
		file.Goals = slices.Clone(file.Goals)
		for i, goal := range file.Goals {
			file.Goals[i].Unselected = d.visiting || !d.scanner.selection(goal.Task)
		}
		d.post(node.FileRead(file))
	}
	err = d.watchingEdits(ctx, func() error { return d.pool.Scan(ctx, report) })
	if err == nil && (changed || !d.scanner.read) {
		d.post(node.PoolRead{})
	}
	d.scanner.read = err == nil
	return changed, err
}

// rescan returns once the node has been told of the project as it is now.
func (d *Daemon) rescan(ctx context.Context) error {
	done := make(chan struct{})
	for requests := d.scanner.requests; ; requests = nil {
		select {
		case requests <- done:
		case <-done:
			return nil
		case <-d.loop.stopped:
			return errStopped
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
