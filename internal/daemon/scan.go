package daemon

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// scanInterval is how often a small project is read again.
const scanInterval = 2 * time.Second

// pace spaces out the looks at a project's files that find no change. They take 0.2% of a core, or up to 1% in a project
// so large that edits would otherwise be noticed late.
type pace struct {
	// quickest is what it takes only to look. A look that ran Lean, or met a busy machine, says nothing of that.
	quickest time.Duration
}

// pauseAfter returns how long to wait after such a look.
func (p *pace) pauseAfter(look time.Duration) time.Duration {
	const usual, longest = 10 * time.Second, time.Minute
	p.quickest = min(look, cmp.Or(p.quickest, look))
	return max(scanInterval, min(500*p.quickest, usual), min(100*p.quickest, longest))
}

// scanner is the state of the goroutine that reads the project.
type scanner struct {
	selected func(crdt.Task) bool // by --goal
	attempts bool                 // the node may attempt the selected goals
	listOnly bool                 // the goals are only listed, and Lean is given no job
	onDemand bool                 // only the files in which a command has looked for a goal are read
	once     bool                 // the first scan is the last

	requests  chan chan struct{} // each is closed after the next scan
	finished  chan struct{}      // closed after the last scan
	read      bool               // the latest scan succeeded
	undecided map[string]bool    // the files that Lean could not finish reading
	outdated  *outdatedFiles
	filter    privacyFilter
	reserved  *reservations

	uncommitted *uncommittedFilter // nil until it is needed
}

func newScanner() scanner {
	return scanner{
		requests: make(chan chan struct{}), finished: make(chan struct{}), undecided: map[string]bool{},
		outdated: &outdatedFiles{}, reserved: &reservations{files: map[string]markedFile{}}, filter: privacyFilter{replaced: make(chan error, 1)},
	}
}

// AttemptGoals lets the node look for proofs of the goals that the options select.
func AttemptGoals(_ context.Context, d *Daemon, config *node.Config) error {
	d.scanner.attempts = true
	if !d.options.UntilIdle {
		config.Lane.Patience = d.options.Patience
	}
	if len(d.options.Goals) > 0 && !d.options.UntilIdle {
		d.onRun(d.noteUnmatched)
	}
	return nil
}

// noteUnmatched tells the user if --goal matches no goal after the first scan.
func (d *Daemon) noteUnmatched(ctx context.Context) error {
	if err := d.rescan(ctx); err != nil {
		return nil //nolint:nilerr // the node is stopping
	}
	goals, err := ask(ctx, d, (*node.Node).Goals)
	if err == nil && !slices.ContainsFunc(goals, func(goal node.Listing) bool { return d.scanner.selected(goal.ID) }) {
		d.note("no goal matches --goal so far; `qedmesh goals` lists the ids")
	}
	return nil
}

// scan keeps the node's goals up to date with the project's files. Only a failure of the
// first scan stops the node, since later the user may be in the middle of an edit.
func (d *Daemon) scan(ctx context.Context) error {
	if _, err := d.scanOnce(ctx); err != nil {
		return err
	}
	if d.scanner.once {
		close(d.scanner.finished)
		return nil
	}
	var lastWarning string
	var scans pace
	for pause := scanInterval; ; {
		request := make(chan struct{})
		select {
		case <-ctx.Done():
			return nil
		case request = <-d.scanner.requests:
		case <-time.After(pause):
		}
		started := time.Now()
		changed, err := d.scanOnce(ctx)
		close(request)
		pause = scanInterval
		if !changed && d.scanner.outdated.empty() {
			pause = scans.pauseAfter(time.Since(started))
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
	defer d.finishFiltering(ctx)
	report := func(file node.File) {
		file = d.filterFile(ctx, d.markReserved(ctx, file))
		if !changed {
			changed = true
			d.post(node.ProjectRead{Stale: true})
		}
		delete(d.scanner.undecided, file.Path)
		if file.Undecided {
			d.scanner.undecided[file.Path] = true
		}
		for i, goal := range file.Goals {
			file.Goals[i].Unselected = !d.scanner.attempts || !d.scanner.selected(goal.Task) || goal.Reserved != "" && !d.options.Retry
		}
		d.post(node.FileRead(file))
	}
	err = d.watchingEdits(ctx, func() error { return d.scanProject(ctx, report) })
	d.reportReserved(ctx, report)
	if err == nil && !d.scanner.onDemand && (changed || !d.scanner.read) {
		d.post(node.ProjectRead{})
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
		case <-d.scanner.finished:
			return nil
		case <-d.loop.stopped:
			return errStopped
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// outdatedFiles is the files that the node knows to have changed since they were read. It needs to know
// early, because a scan may take minutes to build their imports.
type outdatedFiles struct {
	mu   sync.Mutex // locked from a check until its event is posted, so that events keep their order
	told node.FilesOutdated
	took time.Duration // the last check
}

// noteOutdated checks which files have changed, without Lean, and tells the node.
func (d *Daemon) noteOutdated() {
	o := d.scanner.outdated
	o.mu.Lock()
	defer o.mu.Unlock()
	started := time.Now()
	now := node.FilesOutdated{Paths: d.project.Outdated()}
	o.took = time.Since(started)
	if len(now.Paths) > 0 && d.follow.project == nil { // nothing is applied to upstream's checkout
		now.Applied = d.applied.Read(d.data.Path)
	}
	if !slices.Equal(now.Paths, o.told.Paths) || !slices.Equal(now.Applied, o.told.Applied) {
		o.told = now
		d.post(now)
	}
}

// interval returns the wait between two such checks during a scan, which keeps them to 2% of a core.
func (o *outdatedFiles) interval() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return max(250*time.Millisecond, 50*o.took)
}

func (o *outdatedFiles) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.told.Paths) == 0
}

// watchingEdits runs a scan, and meanwhile keeps telling the node which files have changed.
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
