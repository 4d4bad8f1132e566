package lake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// readLimits bound the elaboration of one file of the repository.
var readLimits = sandbox.Limits{CPU: 20 * time.Minute, Wall: time.Hour}

// A file that has changed within justSaved is taken to have no build, since asking Lake takes longer than reading the edit.
const justSaved = 10 * time.Second

// errChanged means that a file was edited while it was being read.
var errChanged = errors.New("it changed while it was being read")

// reading is what Lean found in one version of a file. It is cached on disk.
type reading struct {
	// Version covers the file, its imports and the program that read it, so a
	// reading in any other format is passed over too.
	Version crdt.Hash  `json:"version"`
	Module  string     `json:"module"`
	Holes   []holeInfo `json:"holes"`
	Errors  []string   `json:"errors"`
	// Breakages take the place of Errors where broken proofs are goals.
	Breakages []breakage `json:"breakages"`
	Skimmed   bool       `json:"skimmed"` // Lean passed over the proofs that no hole needs
	// UsedTemp says that the worker which read it has made temporary files.
	UsedTemp bool `json:"usedTemp"`
}

// holeInfo is where a hole stands and what it states: Lean's Qedmesh.Goals.Report.
// Positions are bytes of the normalized text.
type holeInfo struct {
	prooftext.Place
	CommandStop int           `json:"commandStop"`
	Cases       int           `json:"cases"` // how many goals it stands for
	Declaration string        `json:"declaration"`
	Statement   string        `json:"statement"`
	Fingerprint uint32        `json:"fingerprint"` // of the statement alone
	Digest      string        `json:"digest"`      // and of the definitions under it
	Certificate []byte        `json:"certificate"`
	Taint       *taint        `json:"taint"`
	Needs       []openTheorem `json:"needs"`
	Definitions []openTheorem `json:"definitions"` // the project's, under its statement
	Unfillable  string        `json:"unfillable"`
	Relevant    string        `json:"relevant"` // digests the declarations that bear on it

	line  int
	above crdt.Hash // of the text up to CommandStop
}

// taint is the sorry that a statement rests on: in a declaration, or else at Start.
type taint struct {
	Module      string `json:"module"`
	Declaration string `json:"declaration"`
	Start       int    `json:"start"`
}

// Read returns the goals of one file, given by its slash-separated path from the
// repository's root. It builds the file's imports, unless it has read it before.
func (p *Workspace) Read(ctx context.Context, path string) (*File, error) {
	t, err := p.snapshotFor(ctx, p.root.lakePath(path))
	if err != nil {
		return nil, err
	}
	s := t.sources[p.root.lakePath(path)]
	if s == nil {
		return nil, fmt.Errorf("read %s: %w", path, os.ErrNotExist)
	}
	f, err := p.recall(t, s)
	if f == nil && err == nil {
		f, err = p.elaborate(ctx, t, s, nil, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return f, nil
}

// freshFor is how long a look at all sources serves for reading a file that is itself unchanged.
const freshFor = time.Second

// snapshotFor returns a tree that is current for one file. A layout with a file for each goal reads
// them one by one, and must not pay for a look at all the others every time.
func (p *Workspace) snapshotFor(ctx context.Context, path string) (*tree, error) {
	p.mu.Lock()
	t, age := p.tree, time.Since(p.lookedAt)
	p.mu.Unlock()
	if age < freshFor {
		if s := t.sources[path]; s != nil && s.settled && s.isOnDisk(p.root.Lake) && t.importsUnchanged(p.root.Lake, s) {
			return t, nil
		}
	}
	return p.snapshot(ctx)
}

// recall returns the file as it was read before, or nil if it has changed since.
func (p *Workspace) recall(t *tree, s *source) (*File, error) {
	version := combine(p.reader, t.version(s))
	p.mu.Lock()
	known := p.files[s.path]
	p.mu.Unlock()
	if known != nil && known.version == version && (!known.unread() || time.Now().Before(known.retryAt)) {
		return known, nil
	}
	if known != nil && known.unread() {
		p.forgetSetup(known.tree, known.source)
	}
	var cached reading
	if statefile.Load(p.cachePath(s), &cached) != nil || cached.Version != version {
		return nil, nil // a cache that cannot be read is an empty one
	}
	f, err := p.newFile(t, s)
	if err != nil {
		return nil, err
	}
	return p.keep(f, cached), nil
}

// elaborate has Lean read a file. What is wrong with the file is its Problem. If Lake has
// to be asked, it builds the companions' imports too, and says which of the pending files are built.
func (p *Workspace) elaborate(ctx context.Context, t *tree, s *source, companions, pending []*source) (*File, error) {
	// A scan and a command may both want a file that has just been saved. Two workers would each read it.
	lock, _ := p.reading.LoadOrStore(s.path, semaphore.NewWeighted(1))
	turn := lock.(*semaphore.Weighted)
	mustWait := !turn.TryAcquire(1)
	if mustWait {
		if err := turn.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	defer turn.Release(1)
	if mustWait {
		if f, err := p.recall(t, s); f != nil || err != nil {
			return f, err
		}
	}
	f, err := p.newFile(t, s)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	setup, err := p.setupOf(ctx, t, s, companions)
	if err != nil {
		return nil, err
	}
	var built *artifact
	isBeingEdited := p.hasRead(s) && time.Since(s.modified) < justSaved
	if buildMayHelp(f.text) && !p.shadow.covers(t, s) && !isBeingEdited {
		built, err = p.setups.artifactOf(ctx, t, s, pending)
		if err != nil {
			return nil, err
		}
	}
	found := reading{Version: f.version, Module: setup.Name}
	if setup.problem != "" {
		err = &worker.LeanError{Message: setup.problem}
	} else {
		err = f.findHoles(ctx, setup.Setup, built, &found)
	}
	if _, refused := errors.AsType[*worker.LeanError](err); refused || worker.CutShort(err) {
		// Trying again must never take much of the node's time.
		f.retryAt = time.Now().Add(max(retryAfter, 20*time.Since(started)))
		f.Undecided = worker.CutShort(err)
		return p.keep(f, reading{Errors: []string{err.Error()}}), nil
	}
	if err != nil {
		return nil, err
	}
	// Lake spoke of the files as they are now, which may not be as the tree has them.
	if !t.importsUnchanged(p.root.Lake, s) || (built != nil && !s.isOnDisk(p.root.Lake)) {
		p.forgetSetup(t, s)
		return nil, errChanged
	}
	p.store(s, found)
	return p.keep(f, found), nil
}

func (p *Workspace) keep(f *File, found reading) *File {
	f.list(found)
	if len(f.breakages) > 0 {
		p.shadow.put(f.tree, f.source, f.standIn())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files[f.source.path] = f
	return f
}

// cachePath is where a file's reading is saved. Each file has one, so that edits do not grow the cache.
func (p *Workspace) cachePath(s *source) string { return readingPath(p.data, s) }

func readingPath(data string, s *source) string {
	return filepath.Join(data, readingsFolder, crdt.Sum([]byte(s.path)).String()+".json")
}

const readingsFolder = "holes"

// HasRead reports whether the folder data holds the reading of any file, and of one that the project in dir has too.
func HasRead(data, dir string) (anyFile, ours bool) {
	readings, _ := os.ReadDir(filepath.Join(data, readingsFolder)) // absent means none
	t, err := readTree(dir, nil)
	return len(readings) > 0, err == nil && slices.ContainsFunc(t.order, func(s *source) bool { return fsutil.Exists(readingPath(data, s)) })
}

// store saves a reading if it can. One that is lost is only made again.
func (p *Workspace) store(s *source, found reading) {
	path := p.cachePath(s)
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = statefile.Save(path, found)
	}
}

// holesRequest is Lean's Qedmesh.Goals.HolesRequest.
type holesRequest struct {
	Version crdt.Hash     `json:"version"`
	Source  worker.Source `json:"source"`
	Project []string      `json:"project"` // the imported modules that are the repository's
	Build   *skimmable    `json:"build"`
	Broken  bool          `json:"broken"` // a proof that fails is to be a hole
}

// skimmable is Lean's Qedmesh.Goals.Build.
type skimmable struct {
	Olean string `json:"olean"`
	Last  int    `json:"last"` // no hole starts after this byte
}

// findHoles has Lean read the file: all of it, or only what the holes need if
// there is a build of it as it stands.
func (f *File) findHoles(ctx context.Context, setup worker.Setup, built *artifact, found *reading) error {
	request := holesRequest{Version: f.version, Source: setup.Source(f.source.path, string(f.raw)), Project: f.projectModules(setup)}
	request.Broken = f.workspace.brokenAreGoals && built == nil
	if built != nil {
		if built.lastSorry == 0 && !mayHaveUnreportedHole(f.text, setup) {
			return nil
		}
		request.Build = &skimmable{built.olean, max(lastHoleBound([]byte(f.text)), afterLine(f.text, built.lastSorry))}
	}
	w, _, err := f.acquire(ctx, worker.Elaborator)
	if err != nil {
		return err
	}
	defer w.Release()
	_, err = w.Call(ctx, worker.OpHoles, request, found, readLimits)
	found.UsedTemp = w.UsedTemp()
	for i, h := range found.Holes {
		found.Holes[i].Digest = crdt.Sum([]byte(h.Digest)).String() // Lean sends all that is to be digested
	}
	return err
}

// projectModules lists the imported modules that are the repository's.
func (f *File) projectModules(setup worker.Setup) []string {
	modules := []string{}
	for module := range setup.ImportArts.Modules() {
		if f.tree.owns(module) {
			modules = append(modules, module)
		}
	}
	return modules
}

// sweepReadings removes the cached readings of all but these files. A running node
// drops a file's reading when the file goes, but only one that it has itself used.
func (p *Workspace) sweepReadings(keep []*File) {
	wanted := make(map[string]bool, len(keep))
	for _, f := range keep {
		wanted[p.cachePath(f.source)] = true
	}
	folder := filepath.Join(p.data, readingsFolder)
	entries, _ := os.ReadDir(folder) // absent means none
	for _, entry := range entries {
		var name crdt.Hash
		isReading := name.UnmarshalText([]byte(strings.TrimSuffix(entry.Name(), ".json"))) == nil
		if path := filepath.Join(folder, entry.Name()); isReading && !wanted[path] {
			_ = os.Remove(path) // a reading that stays costs only space
		}
	}
}
