// Package unsorry owns the layout of an unsorry repository: its records, the
// order of its goals, the files that make up a proof, and its agent's settings.
package unsorry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/node/pool/lake"
)

// Detect returns the root of the unsorry repository that holds dir, if one
// does. That is the nearest folder that has a record in goals/.
func Detect(dir string) (root string, ok bool) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for err == nil {
		if holdsRecords(filepath.Join(dir, goalsDir)) {
			return dir, true
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return "", false
}

func holdsRecords(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer func() { _ = folder.Close() }()
	for {
		names, err := folder.Readdirnames(64)
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, recordExt) }) {
			return true
		}
		if err != nil {
			return false
		}
	}
}

// Options says which repository to open, and how.
type Options struct {
	// Lake is for the project that proves and builds. Its Dir is the root that Detect returned.
	Lake     lake.Options
	Settings Settings
	// Login returns the user's GitHub handle, for when Settings names no solver. It may be nil.
	Login func(context.Context) (string, error)
	// Warn tells the user of something that stops nothing. It may be nil.
	Warn func(string)
}

// Pool is the goals of an unsorry repository. It starts Lean only once a goal is worked on.
type Pool struct {
	options Options
	root    string

	// A pool may be large, so between scans it keeps only what shows a change.
	scanning   sync.Mutex // guards these five
	inputs     inputs
	contexts   *contexts          // nil if the next scan must read everything
	reported   map[string]summary // by path
	proved     []crdt.Task
	provedFrom inputs

	mu       sync.Mutex // guards unusable
	unusable map[crdt.Task]flaw

	starting sync.Mutex // guards project
	project  *lake.Project
}

var _ pool.Pool = (*Pool)(nil)

// inputs covers all that a scan depends on, apart from the goals' contexts.
type inputs struct {
	goals, index, flaws stamp
	pin                 string
}

// summary is enough of a file to tell whether it has changed.
type summary struct{ goals, problem stamp }

func summarize(file node.File) summary {
	s := summary{problem: stampOf(file.Problem)}
	for _, goal := range file.Goals {
		s.goals += stampOf(goal)
		for _, need := range file.Needs[goal.Task] {
			s.goals += stampOf(need)
		}
	}
	return s
}

// flaw is why Lean cannot work on a goal, for as long as its context stays the same.
type flaw struct {
	context crdt.Hash
	reason  string
}

// Open returns the pool. It reads nothing yet.
func Open(options Options) *Pool {
	root := options.Lake.Dir
	return &Pool{options: options, root: root, reported: map[string]summary{}, unusable: map[crdt.Task]flaw{}}
}

// Scan implements pool.Pool. Each goal is a file of its own, and the best come first.
func (p *Pool) Scan(ctx context.Context, report func(node.File)) error {
	p.scanning.Lock()
	defer p.scanning.Unlock()
	now, err := p.readInputs()
	if err != nil || p.contexts != nil && now == p.inputs && p.contexts.current() {
		return err
	}
	p.inputs, p.contexts = now, nil
	catalog, err := readCatalog(ctx, p.root)
	if err != nil {
		return err
	}
	contexts, found := newContexts(p.root), make(map[string]summary, len(catalog.eligible))
	err = catalog.files(ctx, now.pin, contexts, p.options.Settings.Recovery, func(file node.File) {
		file = p.withFlaw(file)
		before, after := p.reported[file.Path], summarize(file)
		found[file.Path] = after
		delete(p.reported, file.Path)
		if before.problem == after.problem {
			file.Problem = "" // it is not said again each time that the goal's rank moves
		}
		if before != after {
			report(file)
		}
	})
	if err != nil {
		maps.Copy(p.reported, found)
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(p.reported)) {
		report(node.File{Path: path})
	}
	if p.reported = found; !catalog.unreadable {
		p.contexts = contexts
	}
	return nil
}

func (p *Pool) readInputs() (inputs, error) {
	goals, goalsErr := stampFolder(p.root, goalsDir)
	index, indexErr := stampFolder(p.root, indexDir)
	now := inputs{goals: goals, index: index, pin: pinnedToolchain(p.root)}
	p.mu.Lock()
	defer p.mu.Unlock()
	for task, flaw := range p.unusable {
		now.flaws += stampOf([...]stamp{stampOf(task), stampOf(flaw)})
	}
	return now, errors.Join(goalsErr, indexErr)
}

func (p *Pool) withFlaw(file node.File) node.File {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, goal := range file.Goals {
		if flaw, found := p.unusable[goal.Task]; found && flaw.context == goal.Context {
			file.Goals[i].Unfillable, file.Problem = flaw.reason, flaw.reason
		}
	}
	return file
}

// Proved lists the goals that the repository holds a proof of.
func (p *Pool) Proved(ctx context.Context) ([]crdt.Task, error) {
	p.scanning.Lock()
	defer p.scanning.Unlock()
	now, err := p.readInputs()
	if err != nil || now == p.provedFrom {
		return slices.Clone(p.proved), err
	}
	catalog, err := readCatalog(ctx, p.root)
	if err != nil {
		return nil, err
	}
	if !catalog.unreadable {
		p.proved, p.provedFrom = catalog.proved(), now
	}
	return catalog.proved(), nil
}

// statement reads a goal's file as it is now. The goal's id may be a stranger's text.
func (p *Pool) statement(goal crdt.Task) (statement, error) {
	if !IsID(string(goal)) {
		return statement{}, fmt.Errorf("%.80q is not a goal's id", goal)
	}
	content, err := readFile(p.root, leanPath(goal))
	var s statement
	if err == nil {
		s, err = parseStatement(plain(content))
	}
	if err != nil {
		return statement{}, fmt.Errorf("%s: %w", leanPath(goal), err)
	}
	return s, nil
}

// Close implements pool.Pool.
func (p *Pool) Close() error {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.project == nil {
		return nil
	}
	return p.project.Close()
}
