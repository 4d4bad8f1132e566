// Package unsorry owns the layout of an unsorry repository: its records, the
// order of its goals, the files that make up a proof, and its agent's settings.
package unsorry

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/inode"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/listing"
	"github.com/qedmesh/qedmesh/node"
)

// Detect returns the root of the unsorry repository that holds dir, if one
// does. That is the nearest folder that has a record in goals/.
func Detect(dir string) (root string, ok bool) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for err == nil {
		if hasRecords(filepath.Join(dir, goalsDir)) {
			return dir, true
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return "", false
}

func hasRecords(dir string) bool {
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

// Project is the goals of an unsorry repository. It starts Lean only once a goal is worked on.
type Project struct {
	options Options
	root    string

	// A project may be large, so between scans it keeps only what shows a change.
	scanning   sync.Mutex // guards these seven
	inputs     inputs
	defects    stamp
	lookedAt   time.Time          // when the last scan that went through began
	contexts   *contexts          // nil if the next scan must read everything
	reported   map[string]summary // by path
	proved     []crdt.Task
	provedFrom inputs

	mu       sync.Mutex // guards unusable
	unusable map[crdt.Task]defect

	starting  sync.Mutex // guards workspace
	workspace *lake.Workspace
}

var _ project.Project = (*Project)(nil)

// summary is a digest of a file that shows whether it has changed.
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

// defect is why Lean cannot work on a goal, for as long as its context stays the same.
type defect struct {
	context crdt.Hash
	reason  string
}

// Open returns the project. It reads nothing yet.
func Open(options Options) *Project {
	root := options.Lake.Dir
	return &Project{options: options, root: root, reported: map[string]summary{}, unusable: map[crdt.Task]defect{}}
}

// Scan implements project.Project. Each goal is a file of its own, and the best come first.
func (p *Project) Scan(ctx context.Context, report func(node.File)) error {
	p.scanning.Lock()
	defer p.scanning.Unlock()
	started, defects := time.Now(), p.stampDefects()
	now, settled, err := p.readInputs()
	if err != nil {
		return err
	}
	p.lookedAt = started
	if p.contexts != nil && now == p.inputs && defects == p.defects && p.contexts.current() {
		return nil
	}
	p.inputs, p.defects = now, defects
	found := make(map[string]summary, len(p.reported))
	p.contexts, err = p.read(ctx, now, settled, func(file node.File) {
		file = p.withDefect(file)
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
	p.reported = found
	return nil
}

// Outdated implements project.Project. A Scan waits for no build here, so no file stays outdated.
func (*Project) Outdated() []string { return nil }

// Unchanged reports whether a Scan would say of these goals what the last one did.
// It looks at their own files only, and so is quick however large the project is.
func (p *Project) Unchanged(goals ...crdt.Task) bool {
	p.scanning.Lock()
	defer p.scanning.Unlock()
	paths := []string{goalsDir, indexDir}
	for _, goal := range goals {
		paths = append(paths, leanPath(goal), recordFiles.path(string(goal)))
	}
	touched := func(path string) bool { return inode.ChangedSince(filepath.Join(p.root, path), p.lookedAt) }
	return p.contexts != nil && !slices.ContainsFunc(paths, touched) &&
		pinnedToolchain(p.root) == p.inputs.Pin && p.stampDefects() == p.defects && p.contexts.current()
}

func (p *Project) stampDefects() (sum stamp) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for task, defect := range p.unusable {
		sum += stampOf([...]stamp{stampOf(task), stampOf(defect)})
	}
	return sum
}

func (p *Project) withDefect(file node.File) node.File {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, goal := range file.Goals {
		if defect, found := p.unusable[goal.Task]; found && defect.context == goal.Context {
			file.Goals = slices.Clone(file.Goals) // the listing is saved without it
			file.Goals[i].Unfillable, file.Problem = defect.reason, defect.reason
		}
	}
	return file
}

// Proved lists the goals that the repository holds a proof of.
func (p *Project) Proved(ctx context.Context) ([]crdt.Task, error) {
	p.scanning.Lock()
	defer p.scanning.Unlock()
	now, _, err := p.readInputs()
	if err != nil || now == p.provedFrom {
		return slices.Clone(p.proved), err
	}
	if saved, ok := listing.LoadInputs[basis](p.options.Lake.Data); ok && saved.Inputs == now {
		p.proved, p.provedFrom = saved.Proved, now
		return slices.Clone(p.proved), nil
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

// statement reads a goal's file as it is now. The id may come from a peer, and so is checked.
func (p *Project) statement(goal crdt.Task) (statement, error) {
	if !IsID(string(goal)) {
		return statement{}, fmt.Errorf("%.80q is not a goal's id", goal)
	}
	content, err := readFile(p.root, leanPath(goal))
	var s statement
	if err == nil {
		s, err = parseStatement(unixText(content))
	}
	if err != nil {
		return statement{}, fmt.Errorf("%s: %w", leanPath(goal), err)
	}
	return s, nil
}

// Close implements project.Project.
func (p *Project) Close() error {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.workspace == nil {
		return nil
	}
	return p.workspace.Close()
}
