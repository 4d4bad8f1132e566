package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// ErrNoGoal means that a goal is not in the checkout, or no longer has that binding.
var ErrNoGoal = errors.New("the checkout has no such goal")

// File is one version of a source file. Its methods may run at the same time.
type File struct {
	node.File

	workspace *Workspace
	tree      *tree
	source    *source
	version   crdt.Hash
	raw       []byte    // as on disk
	text      string    // as Lean reads it: normalized, and with a stand-in for each broken proof
	retryAt   time.Time // set if Lean could not read it at all

	usesTemp bool // its own commands make temporary files

	module   string
	lastHole int // the byte at which it starts
	all      []holeInfo
	// holes gives each goal its places. Holes of one declaration, or examples of one
	// file, that state the same thing are one goal: numbering them would make
	// filling one rename the next.
	holes map[crdt.Task][]holeInfo

	breakages []breakage
	blanks    []blank // those of them that are proofs
	authors   string  // the normalized text with those proofs, if it has blanks
	blanked   string  // the text without sketches, if it has blanks

	// A view of a file has sketches written into its text, or one hole negated, or a draft in a broken proof.
	draft    *draftRequest
	sketches []written
	negated  *int

	mu       sync.Mutex
	places   []project.Located // nil until they are asked for
	placed   map[int]placed    // by hole: the last source that was accepted there
	sketched map[int][]*sketch // and the last that were derived there
	studied  studied
}

// view returns the file without its goals, to have Lean show it otherwise.
func (f *File) view() *File {
	return &File{
		File:      node.File{Path: f.Path},
		workspace: f.workspace, tree: f.tree, source: f.source, version: f.version, raw: f.raw, text: f.text, module: f.module,
		blanked: f.blanked, usesTemp: f.usesTemp, lastHole: f.lastHole, sketches: f.sketches, placed: map[int]placed{}, sketched: map[int][]*sketch{},
	}
}

func (p *Workspace) newFile(t *tree, s *source) (*File, error) {
	raw, err := os.ReadFile(filepath.Join(p.root.Lake, s.path))
	if errors.Is(err, fs.ErrNotExist) || (err == nil && crdt.Sum(raw) != s.digest) {
		return nil, errChanged
	}
	if err != nil {
		return nil, err
	}
	return p.fileWith(t, s, raw), nil
}

// fileWith returns a file with this content, which Lean has yet to read.
func (p *Workspace) fileWith(t *tree, s *source, raw []byte) *File {
	return &File{
		File:      node.File{Path: p.root.repoPath(s.path)},
		workspace: p, tree: t, source: s, version: combine(p.reader, t.version(s)),
		raw: raw, text: worker.Normalize(string(raw)),
		holes: map[crdt.Task][]holeInfo{}, placed: map[int]placed{}, sketched: map[int][]*sketch{},
	}
}

func (f *File) unread() bool { return !f.retryAt.IsZero() }

// list turns what Lean found into goals.
func (f *File) list(found reading) {
	f.module, f.all = found.Module, found.Holes
	f.blankBroken(found.Breakages)
	f.Problem = f.problem(append(found.Errors, f.breakageErrors()...))
	f.usesTemp = found.UsedTemp || worker.MentionsTemp(f.text)
	var tasks []crdt.Task
	last := holeInfo{line: 1}
	for _, h := range found.Holes {
		h.line, h.above = last.line+strings.Count(f.between(last.Start, h.Start), "\n"), last.above
		if h.CommandStop > last.CommandStop {
			h.above = combine(last.above, crdt.Sum([]byte(f.text[last.CommandStop:h.CommandStop])))
		}
		last, f.lastHole = h, h.Start
		task := taskOf(f.module, h)
		twins := f.holes[task]
		if len(twins) == 0 {
			tasks = append(tasks, task)
		}
		switch {
		case len(twins) == 0 || (twins[0].Certificate == nil && h.Certificate != nil):
			f.holes[task] = []holeInfo{h}
		case h.Certificate != nil && h.Digest == twins[0].Digest:
			f.holes[task] = append(twins, h)
		}
	}
	for _, task := range tasks {
		f.Goals = append(f.Goals, f.goal(task))
	}
	f.Goals = f.blocked(func(module string) *File {
		if module == f.module {
			return f
		}
		return nil
	})
}

func (f *File) problem(messages []string) string {
	switch {
	case f.source.hasBOM:
		return "it starts with a byte order mark, which Lean does not accept: save it as plain UTF-8"
	case len(messages) == 0:
		return ""
	}
	first := withEditorsColumn(withUnseenCause(project.OneLine(messages[0]), f.authorsText()), f.authorsText())
	if len(messages) == 1 {
		return first
	}
	return fmt.Sprintf("%s (and %d more)", first, len(messages)-1)
}

func (f *File) goal(task crdt.Task) node.Goal {
	holes := f.holes[task]
	first, last := holes[0], holes[len(holes)-1]
	return node.Goal{
		Subject: crdt.Subject{Task: task, Binding: crdt.Sum(fmt.Appendf(nil, "%q %q %q", task, f.workspace.lean.Version, first.Digest))},
		// A proof may use anything that is imported or stands above it.
		Context:    combine(f.tree.contexts[f.source.path], last.above),
		Unbound:    f.tree.unbound,
		Header:     f.source.headerDigest,
		Lemmas:     combine(f.tree.unbound, crdt.Sum([]byte(last.Relevant))),
		File:       f.Path,
		Line:       first.line,
		Column:     project.ColumnIn(f.authorsText(), f.inAuthorsText(first.Start)),
		EndColumn:  project.ColumnIn(f.authorsText(), f.inAuthorsText(first.Stop)),
		Statement:  strings.Join(strings.Fields(first.Statement), " "),
		Unfillable: first.Unfillable,
		Broken:     f.blankEnding(first.Stop) != nil,
		Draft:      f.draftEnding(first.Stop),
	}
}

// blocked returns the goals, each naming the hole that its statement rests on,
// as far as the files that byModule knows can tell.
func (f *File) blocked(byModule func(string) *File) []node.Goal {
	goals := slices.Clone(f.Goals)
	for i, goal := range goals {
		cause := f.holes[goal.Task][0].Taint
		if cause == nil {
			continue
		}
		goals[i].Blocker, goals[i].Unfillable = byModule(cause.Module).goalAt(*cause), ""
		if goals[i].Blocker == "" || goals[i].Blocker == goal.Task {
			goals[i].Blocker = ""
			goals[i].Unfillable = fmt.Sprintf("its statement rests on a `sorry` in %s", cmp.Or(cause.Declaration, cause.Module))
		}
	}
	return goals
}

// needs lists, for each blocked goal, the goals in all the declarations that its statement rests on.
func (f *File) needs(byModule func(string) *File) map[crdt.Task][]crdt.Task {
	var needs map[crdt.Task][]crdt.Task
	for task, holes := range f.holes {
		for _, open := range holes[0].Needs {
			for _, need := range byModule(open.Module).goalsIn(open.Declaration) {
				if needs == nil {
					needs = map[crdt.Task][]crdt.Task{}
				}
				if need != task && !slices.Contains(needs[task], need) {
					needs[task] = append(needs[task], need)
				}
			}
		}
	}
	return needs
}

func (f *File) goalsIn(declaration string) (tasks []crdt.Task) {
	if f == nil {
		return nil
	}
	for _, h := range f.all {
		if h.Declaration == declaration {
			tasks = append(tasks, taskOf(f.module, h))
		}
	}
	return tasks
}

// goalAt returns the goal at which a taint starts, if this file has it.
func (f *File) goalAt(cause taint) crdt.Task {
	if f == nil {
		return ""
	}
	for _, h := range f.all {
		if (cause.Declaration == "" && h.Start == cause.Start) || (cause.Declaration != "" && h.Declaration == cause.Declaration) {
			return taskOf(f.module, h)
		}
	}
	return ""
}

// refusal says why no proof can go into the hole now, if none can.
func (h holeInfo) refusal() string {
	if h.Certificate != nil {
		return ""
	}
	return cmp.Or(h.Unfillable, "its statement rests on another hole")
}

// isOutdated reports whether Lake would now build other imports than the file was read with.
func (f *File) isOutdated() bool {
	f.workspace.mu.Lock()
	defer f.workspace.mu.Unlock()
	return f.workspace.tree.contexts[f.source.path] != f.tree.contexts[f.source.path]
}

// imports returns those of s, a view of the file, and builds them if need be.
func (f *File) imports(ctx context.Context, s *source) (worker.Imports, error) {
	if f.isOutdated() {
		return worker.Imports{}, fmt.Errorf("%w: %s: %w", ErrNoGoal, f.Path, errChanged)
	}
	setup, err := f.workspace.setupOf(ctx, f.tree, s, nil)
	if err != nil {
		return worker.Imports{}, err
	}
	if setup.problem != "" {
		f.workspace.forgetSetup(f.tree, s)
		return worker.Imports{}, fmt.Errorf("%s: %s", f.Path, setup.problem)
	}
	return worker.Imports{Header: s.header, Setup: setup.Setup, Revision: f.tree.contexts[s.path].String(), Axioms: f.tree.axioms}, nil
}

// withImports runs start, and once more after a new build if the imports do not
// load, as when the user has run `lake clean`.
func (f *File) withImports(ctx context.Context, s *source, start func(worker.Imports) error) error {
	for retried := false; ; retried = true {
		imports, err := f.imports(ctx, s)
		if err != nil {
			return err
		}
		err = start(imports)
		if _, refused := errors.AsType[*worker.LeanError](err); !refused || retried {
			return err
		}
		f.workspace.forgetSetup(f.tree, s)
	}
}

// acquire lends a worker that has the file's imports.
func (f *File) acquire(ctx context.Context, role worker.Role) (w *worker.Worker, setup worker.Setup, err error) {
	err = f.withImports(ctx, f.source, func(imports worker.Imports) (err error) {
		setup, imports.Temp = imports.Setup, f.usesTemp
		w, err = f.workspace.workers.Acquire(ctx, role, imports, f.Path)
		return err
	})
	return w, setup, err
}

// openRequest is Lean's Qedmesh.Goals.OpenRequest.
type openRequest struct {
	Version  crdt.Hash      `json:"version"`
	Source   *worker.Source `json:"source"`
	Last     int            `json:"last"`
	Sketches []written      `json:"sketches"`
	Negated  *int           `json:"negated"`
}

// open lends a worker that has elaborated the file as far as its last hole. A
// sketch may be anyone's, so whatever lies below one stays in quarantine.
func (f *File) open(ctx context.Context, role worker.Role) (*worker.Worker, error) {
	if len(f.sketches) > 0 {
		role = worker.Quarantine
	}
	w, setup, err := f.acquire(ctx, role)
	if err != nil {
		return nil, err
	}
	request := openRequest{Version: f.version, Last: f.lastHole, Sketches: append([]written{}, f.sketches...), Negated: f.negated}
	var known bool
	_, err = w.Call(ctx, worker.OpOpen, request, &known, readLimits)
	if err == nil && !known {
		request.Source = new(setup.Source(f.source.path, cmp.Or(f.blanked, string(f.raw))))
		_, err = w.Call(ctx, worker.OpOpen, request, &known, readLimits)
	}
	if err == nil && f.draft != nil {
		_, err = w.Call(ctx, worker.OpDraft, f.draft, new(project.Elaborated), placeLimits)
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	return w, nil
}
