// Package lake reads any Lake project: it finds the holes in the working
// tree, tries and checks proofs in their places, and works out the edits that fill them.
//
// Project covers a whole project. Workspace and File do the same for single files,
// for layouts that know where their goals are.
package lake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/progress"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Options say which project to open, and how.
type Options struct {
	Dir     string // in the project, or above it in its repository
	Data    string // where scans are cached and scratch copies made
	Workers int    // by default one a core
	// ListOnly promises that nothing but Scan will be called, which may then answer from the saved listing.
	ListOnly bool
	// OnDemand has Scan report only the files that Find has read.
	OnDemand bool
	// Trusted lets Lake run with the user's rights, as it would from their shell.
	// Otherwise, and always in a fetched tree, it has no network, and writes only under .lake.
	Trusted bool
	// Axioms, if set, is asked at each look at the sources.
	Axioms AxiomsFunc
	// Shared lists folders outside the repository that Lake and the workers may read.
	Shared []string
	// Supervisor starts every process. By default the project has its own.
	Supervisor *sandbox.Supervisor
	// Warn, if set, is told of a trouble that does not stop the work.
	Warn func(text string)
	// Tell, if set, gets a line now and then during a long wait.
	Tell func(string)
	// Download, if set, runs the download of Mathlib's cache.
	Download Downloader
	// Reprove, if set, stands in on a machine without a sandbox, where no source from outside may run.
	// A source is accepted there only if Reprove finds the same proof, or any refutation.
	Reprove Reprover
}

// Reprover searches a hole for a result of one kind.
type Reprover func(context.Context, project.Hole, node.ResultKind) (node.Result, error)

// Workspace is an open Lake project. Its methods may run at the same time.
type Workspace struct {
	root    Root
	lean    toolchain.Toolchain
	lake    *runner
	setups  *setups
	workers *worker.Pool
	width   int // how many files or proofs to work on at once
	data    string
	reader  crdt.Hash // names the program whose answers the cache holds
	reprove Reprover
	shadow  *shadow
	// brokenAreGoals has a proof with an error read as a hole.
	brokenAreGoals bool

	selfChecks selfChecks
	reading    sync.Map // by path, a semaphore that is held while Lean reads the file
	blueprint  blueprintCache

	mu       sync.Mutex
	axioms   axiomList
	tree     *tree
	lookedAt time.Time        // when the tree was last found to be current
	files    map[string]*File // by path from the Lake root, as last read
}

// OpenWorkspace finds the project and its toolchain. It starts no Lean, unless the
// workers have yet to be compiled.
func OpenWorkspace(ctx context.Context, options Options) (*Workspace, error) {
	root, err := Locate(options.Dir)
	if err != nil {
		return nil, err
	}
	options.Trusted = options.Trusted && !Fetched(root.Lake)
	p := &Workspace{root: root, width: cmp.Or(options.Workers, runtime.GOMAXPROCS(0)), files: map[string]*File{}}
	p.axioms = axiomList{read: options.Axioms, warn: options.Warn, strict: options.Trusted}
	p.reprove = options.Reprove
	if p.reprove == nil {
		p.reprove = func(context.Context, project.Hole, node.ResultKind) (node.Result, error) { return node.Result{}, nil }
	}
	p.data, err = filepath.Abs(options.Data)
	if err != nil {
		return nil, err
	}
	p.lean, err = toolchain.Find(root.Lake)
	if err != nil {
		return nil, err
	}
	supervisor := cmp.Or(options.Supervisor, &sandbox.Supervisor{})
	program, err := worker.Build(ctx, supervisor, p.lean, options.Tell)
	if err != nil {
		return nil, err
	}
	if warning := worker.OmittedFrom(program).Warning(); warning != "" && options.Warn != nil && !options.ListOnly {
		options.Warn(warning)
	}
	p.reader = crdt.Sum([]byte(program))
	waits := progress.NewReporter(options.Tell)
	p.lake = &runner{
		root: root, lean: p.lean, supervisor: supervisor, trusted: options.Trusted, shared: options.Shared, yieldAfter: yieldAfter,
		waits: waits, download: options.Download,
	}
	if options.Data != "" {
		p.lake.private = []string{p.data}
		p.selfChecks.dir = filepath.Join(p.data, "self-checks")
	}
	p.setups, p.shadow = newSetups(p.lake), newShadow(p.data)
	config := worker.Config{
		Toolchain: p.lean, Supervisor: supervisor, Project: root.Lake, Workers: p.width,
		Sources: append([]string{root.Repo, p.shadow.link}, options.Shared...), Private: p.lake.private, Waits: waits,
	}
	if options.Data != "" {
		config.Indexes = filepath.Join(p.data, "lemmas")
	}
	if options.Trusted {
		config.Sources, config.Read = append(config.Sources, packageFolders(root)...), artifactFolders(root)
	}
	p.workers, err = worker.NewPool(ctx, config)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Root says where the project is.
func (p *Workspace) Root() Root { return p.root }

// Toolchain is the Lean that the project's verdicts belong to.
func (p *Workspace) Toolchain() toolchain.Toolchain { return p.lean }

// Close ends every worker, and removes the shadow.
func (p *Workspace) Close() error {
	defer p.shadow.remove()
	return p.workers.Close()
}

// snapshot brings the tree up to date. Only the manifest says which packages
// belong to it, so Lake first writes one for a project that has none.
func (p *Workspace) snapshot(ctx context.Context) (*tree, error) {
	t, err := p.readSources()
	if err != nil || fsutil.Exists(filepath.Join(p.root.Lake, ManifestName)) {
		return t, err
	}
	if err := p.setups.load(ctx, t); err != nil {
		return nil, err
	}
	return p.readSources()
}

func (p *Workspace) readSources() (*tree, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.axioms.update(p.root); err != nil {
		return nil, err
	}
	t, err := readTreeAllowing(p.root.Lake, p.tree, p.axioms.names)
	if err != nil {
		return nil, fmt.Errorf("read the project's sources: %w", err)
	}
	p.blueprint.refresh(p.root, t)
	if t == p.tree {
		p.lookedAt = time.Now()
		return t, nil
	}
	if p.tree != nil && t.config != p.tree.config {
		lean, err := toolchain.Find(p.root.Lake)
		if err != nil {
			return nil, err
		}
		if lean != p.lean {
			return nil, fault.Usagef("the project has moved from Lean %s to %s: start qedmesh again", p.lean.Version, lean.Version)
		}
	}
	if p.tree != nil {
		p.setups.forgetTouched(p.tree, t)
	}
	for name, f := range p.files {
		if t.sources[name] == nil {
			_ = os.Remove(p.cachePath(f.source)) // a reading that stays costs only space
			delete(p.files, name)
		}
	}
	p.tree = t
	return t, nil
}
