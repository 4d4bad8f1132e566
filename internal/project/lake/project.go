package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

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
	edits    editWatch
	// surveyed is the inputs in which the broken files were last looked for, and unbuilt what no stand-in got past.
	surveyed crdt.Hash
	unbuilt  []project.Fault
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
	workspace.brokenAreGoals = true
	var edits editWatch
	if workspace.lake.trusted { // any other checkout is the node's own
		edits.patience = quietAfter
	}
	return &Project{
		edits:     edits,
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
	inputs := p.scanInputs(t)
	quiet := p.edits.look(t, inputs, time.Now())
	if p.listOnly && !p.onDemand && len(p.reported) == 0 {
		p.loadListing(inputs, announce)
	}
	if p.scanned == inputs && (p.surveyed == inputs || !quiet) {
		return nil
	}
	files, err := p.refresh(ctx, t, quiet, func(f *File) {
		announce(p.edits.withoutFresh(f, p.view(f)))
		p.versions.note(f)
	})
	if err != nil {
		return err
	}
	// A goal may rest on a hole in a file that was read after its own.
	listed := map[string]bool{}
	for _, f := range files {
		announce(p.edits.withoutFresh(f, p.view(f)))
		listed[f.Path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(t.unread)) {
		announce(node.File{Path: p.root.repoPath(path), Problem: t.unread[path]})
		listed[p.root.repoPath(path)] = true
	}
	for _, fault := range p.unbuilt {
		if !listed[fault.File] && p.surveyed == inputs {
			announce(node.File{Path: fault.File, Problem: Message{Line: fault.Line, Text: fault.Message}.String()})
			listed[fault.File] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.reported)) {
		if s := t.sources[p.root.lakePath(path)]; !t.mayHaveHole(s) && !listed[path] {
			announce(node.File{Path: path})
			delete(p.reported, path)
		}
	}
	p.versions.forgetHoleless(t, files)
	if !p.onDemand { // such a scan is never whole, since a command may yet find a broken proof in any file
		p.saveListing(t, files)
	}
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
	files, err := p.refresh(ctx, t, true, func(*File) {})
	return t, files, err
}

// refresh reads every file that may hold a hole, and passes each to found as it comes.
// If it is to be thorough, it then looks for the other files that do not compile.
func (p *Project) refresh(ctx context.Context, t *tree, thorough bool, found func(*File)) ([]*File, error) {
	p.scanned = crdt.Hash{} // the index may come to hold another tree than the one that was reported
	var (
		serial  sync.Mutex
		files   []*File
		places  = map[string]int{} // in files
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
			if at, again := places[f.Path]; again {
				files[at] = f
			} else {
				places[f.Path], files = len(files), append(files, f)
			}
			found(f)
		}
		return err
	}
	for _, s := range t.order {
		if !s.hasCommands && !t.mayHaveHole(s) || s.importOnly || p.onDemand && !p.hasRead(s) {
			continue
		}
		f, err := p.recall(t, s)
		if f != nil || err != nil {
			err = take(f, err)
		} else if t.mayHaveHole(s) {
			pending = append(pending, s)
		}
		if err != nil {
			return nil, err
		}
	}
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(p.width)
	for i, s := range pending {
		group.Go(func() error {
			if err := reading.Err(); err != nil {
				return err
			}
			return take(p.elaborate(reading, t, s, p.companions(pending, i), pending[i:]))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if inputs := p.scanInputs(t); thorough && !p.onDemand && (p.surveyed != inputs || len(pending) > 0) {
		unbuilt, err := p.findBroken(ctx, t, slices.Clone(files), take)
		if err != nil {
			return nil, err
		}
		p.surveyed, p.unbuilt = inputs, unbuilt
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

// scanInputs digests all that a scan of the tree depends on.
func (p *Project) scanInputs(t *tree) crdt.Hash {
	parts := []crdt.Hash{p.reader, crdt.Sum([]byte(p.lean.Version)), crdt.Sum([]byte(p.root.repoPath("")))}
	parts = append(parts, p.blueprint.currentVersion(), t.unbound, crdt.Sum(fmt.Append(nil, t.unread))) // fmt sorts a map
	for _, s := range t.order {
		if (t.mayHaveHole(s) || s.hasCommands) && !s.importOnly {
			parts = append(parts, t.version(s))
		}
	}
	return combine(parts...)
}

// loadListing announces the goals that an earlier process saved, if it read the same inputs.
func (p *Project) loadListing(inputs crdt.Hash, announce func(node.File)) {
	if files, ok := listing.Load(p.data, func(saved crdt.Hash) bool { return saved == inputs }); ok {
		for file := range files {
			announce(file)
		}
		p.scanned, p.surveyed = inputs, inputs
	}
}

// saveListing saves the goals of a whole scan. One that missed a file is not saved, so that the next tries again.
func (p *Project) saveListing(t *tree, read []*File) {
	whole := map[string]bool{}
	for _, f := range read {
		whole[f.source.path] = !f.unread()
	}
	missed := func(s *source) bool { return t.mayHaveHole(s) && !s.importOnly && !whole[s.path] }
	if slices.ContainsFunc(t.order, missed) || slices.ContainsFunc(read, (*File).unread) {
		return
	}
	inputs := p.scanInputs(t)
	p.scanned = inputs
	if p.surveyed == inputs && len(p.unbuilt) == 0 {
		byPath := func(a, b node.File) int { return strings.Compare(a.Path, b.Path) }
		listing.Save(p.data, inputs, slices.SortedFunc(maps.Values(p.reported), byPath))
	}
}
