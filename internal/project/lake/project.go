package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/listing"
	"github.com/qedmesh/qedmesh/node"
)

// Project is every hole of a Lake project.
type Project struct {
	*Workspace

	scanning *semaphore.Weighted // held while files are read, and guards reported
	reported map[string]node.File
	scanned  crdt.Hash // the inputs of what is reported, if that is complete
	listOnly bool
	onDemand bool
	versions reportedVersions
	swept    bool // of the readings that earlier runs left

	indexing      sync.Mutex
	byModule      map[string]*File
	byTask        map[crdt.Task]*File
	byDeclaration map[string]*File
}

var _ project.Project = (*Project)(nil)

// Open finds the project and its toolchain, and reads no source yet.
func Open(ctx context.Context, options Options) (*Project, error) {
	workspace, err := OpenWorkspace(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Project{
		Workspace: workspace, scanning: semaphore.NewWeighted(1), reported: map[string]node.File{}, listOnly: options.ListOnly,
		onDemand: options.OnDemand, swept: options.OnDemand,
		byModule: map[string]*File{}, byTask: map[crdt.Task]*File{}, byDeclaration: map[string]*File{},
	}, nil
}

// Scan implements project.Project. It calls report from one goroutine at a time.
func (p *Project) Scan(ctx context.Context, report func(node.File)) error {
	if err := p.scanning.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.scanning.Release(1)
	announce := func(file node.File) {
		last := p.reported[file.Path]
		if last.Problem != file.Problem || last.Undecided != file.Undecided || !slices.Equal(last.Goals, file.Goals) ||
			!maps.EqualFunc(last.Needs, file.Needs, slices.Equal) {
			p.reported[file.Path] = file
			report(file)
		}
	}
	t, err := p.snapshot(ctx)
	if err != nil {
		return err
	}
	inputs, _ := p.scanInputs(t)
	if p.listOnly && !p.onDemand && len(p.reported) == 0 {
		p.loadListing(inputs, announce)
	}
	if p.scanned == inputs {
		return nil
	}
	files, err := p.refresh(ctx, t, func(f *File) {
		announce(p.view(f))
		p.versions.note(f)
	})
	if err != nil {
		return err
	}
	// A goal may rest on a hole in a file that was read after its own.
	for _, f := range files {
		announce(p.view(f))
	}
	for _, path := range slices.Sorted(maps.Keys(t.unread)) {
		announce(node.File{Path: p.root.repoPath(path), Problem: t.unread[path]})
	}
	for _, path := range slices.Sorted(maps.Keys(p.reported)) {
		local := p.root.lakePath(path)
		if s := t.sources[local]; (s == nil || !s.mayHaveHole) && t.unread[local] == "" {
			announce(node.File{Path: path})
			delete(p.reported, path)
		}
	}
	p.versions.forgetHoleless(t)
	p.saveListing(t, files)
	if !p.swept {
		p.swept = true
		p.sweepReadings(files)
	}
	return nil
}

// view is a file as the node sees it, with blockers in other files named.
func (p *Project) view(f *File) node.File {
	p.indexing.Lock()
	defer p.indexing.Unlock()
	view := f.File
	byModule := func(module string) *File { return p.byModule[module] }
	view.Goals, view.Needs = f.blocked(byModule), f.needs(byModule)
	p.followBlueprint(f, &view)
	return view
}

// readAll reads the project as it is now, and reports nothing.
func (p *Project) readAll(ctx context.Context) (*tree, []*File, error) {
	if err := p.scanning.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer p.scanning.Release(1)
	t, err := p.snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	files, err := p.refresh(ctx, t, func(*File) {})
	return t, files, err
}

// refresh reads every file that may hold a hole, and passes each to found as it comes.
func (p *Project) refresh(ctx context.Context, t *tree, found func(*File)) ([]*File, error) {
	p.scanned = crdt.Hash{} // the index may come to hold another tree than the one that was reported
	var (
		serial  sync.Mutex
		files   []*File
		pending []*source
	)
	take := func(f *File, err error) error {
		if errors.Is(err, errChanged) {
			return nil // the next scan reads it
		}
		if err == nil {
			serial.Lock()
			defer serial.Unlock()
			p.index(f)
			files = append(files, f)
			found(f)
		}
		return err
	}
	for _, s := range t.order {
		if !s.mayHaveHole || s.importOnly || p.onDemand && !p.hasRead(s) {
			continue
		}
		if f, err := p.recall(t, s); f == nil && err == nil {
			pending = append(pending, s)
		} else if err := take(f, err); err != nil {
			return nil, err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.width)
	for i, s := range pending {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return take(p.elaborate(ctx, t, s, p.companions(pending, i), pending[i:]))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p.dropStale(t)
	return files, nil
}

// companions are the files to ask Lake about along with pending[i]. Batches grow,
// so that the first goals wait for no imports but their own.
func (p *Project) companions(pending []*source, i int) []*source {
	if i < p.width {
		return nil
	}
	return pending[i:min(len(pending), 4*i+1, i+maxBatch)]
}

func (p *Project) index(f *File) {
	p.indexing.Lock()
	defer p.indexing.Unlock()
	p.byModule[f.module] = f
	for task, holes := range f.holes {
		p.byTask[task], p.byDeclaration[holes[0].Declaration] = f, f
	}
}

// dropStale forgets the files that have changed or gone, and with them their goals.
func (p *Project) dropStale(t *tree) {
	stale := func(f *File) bool {
		s := t.sources[f.source.path]
		return f.tree != t && (s == nil || t.version(s) != f.tree.version(f.source))
	}
	p.indexing.Lock()
	defer p.indexing.Unlock()
	maps.DeleteFunc(p.byModule, func(_ string, f *File) bool { return stale(f) })
	maps.DeleteFunc(p.byDeclaration, func(_ string, f *File) bool { return stale(f) })
	maps.DeleteFunc(p.byTask, func(_ crdt.Task, f *File) bool { return stale(f) })
}

// File returns the file that holds a goal, as the last Scan read it.
func (p *Project) File(goal crdt.Subject) (*File, error) {
	p.indexing.Lock()
	f := p.byTask[goal.Task]
	p.indexing.Unlock()
	if f == nil || !f.has(goal) {
		return nil, fmt.Errorf("%w: %s", ErrNoGoal, goal.Task)
	}
	return f, nil
}

func (f *File) has(goal crdt.Subject) bool {
	return slices.ContainsFunc(f.Goals, func(g node.Goal) bool { return g.Subject == goal })
}

// scanInputs digests all that a scan of the tree depends on, and counts the files that it reads.
func (p *Project) scanInputs(t *tree) (digest crdt.Hash, files int) {
	parts := []crdt.Hash{p.reader, crdt.Sum([]byte(p.lean.Version)), crdt.Sum([]byte(p.root.repoPath("")))}
	parts = append(parts, p.blueprint.currentVersion(), t.unbound, crdt.Sum(fmt.Append(nil, t.unread))) // fmt sorts a map
	for _, s := range t.order {
		if s.mayHaveHole && !s.importOnly {
			parts, files = append(parts, t.version(s)), files+1
		}
	}
	return combine(parts...), files
}

// loadListing announces the goals that an earlier process saved, if it read the same inputs.
func (p *Project) loadListing(inputs crdt.Hash, announce func(node.File)) {
	if files, ok := listing.Load(p.data, func(saved crdt.Hash) bool { return saved == inputs }); ok {
		for file := range files {
			announce(file)
		}
		p.scanned = inputs
	}
}

// saveListing saves the goals of a whole scan. One that missed a file is not saved, so that the next tries again.
func (p *Project) saveListing(t *tree, read []*File) {
	inputs, files := p.scanInputs(t)
	if len(read) == files && !slices.ContainsFunc(read, (*File).unread) {
		p.scanned = inputs
		byPath := func(a, b node.File) int { return strings.Compare(a.Path, b.Path) }
		listing.Save(p.data, inputs, slices.SortedFunc(maps.Values(p.reported), byPath))
	}
}
