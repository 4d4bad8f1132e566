package lake

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/leantext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// quietAfter is how long the sources must stay as they are before an error counts as a broken
// proof, and not as one that its author is still typing.
const quietAfter = 30 * time.Second

// editWatch tells whether someone is editing the sources.
type editWatch struct {
	patience  time.Duration
	inputs    crdt.Hash
	changedAt time.Time // zero for the sources as they were at the start
	lastQuiet *tree
}

// look notes the sources as they are now, and reports whether they have been left alone for long enough.
func (w *editWatch) look(t *tree, inputs crdt.Hash, now time.Time) (quiet bool) {
	if w.lastQuiet != nil && inputs != w.inputs {
		w.changedAt = now
	}
	w.inputs = inputs
	quiet = now.Sub(w.changedAt) >= w.patience
	if quiet {
		w.lastQuiet = t
	}
	return quiet
}

// withoutFresh drops a file's broken proofs if it or its imports have changed since the sources were last quiet.
func (w *editWatch) withoutFresh(f *File, view node.File) node.File {
	if s := w.lastQuiet.sources[f.source.path]; s == nil || w.lastQuiet.version(s) != f.tree.version(f.source) {
		view.Goals = slices.DeleteFunc(view.Goals, func(g node.Goal) bool { return g.Broken })
	}
	return view
}

// hasCommands reports whether a file has more than a header and comments.
func hasCommands(text string) bool {
	text = worker.Normalize(text)
	for token := range leantext.Tokens(text[len(worker.HeaderOf(text)):]) {
		if token.Kind != leantext.Space && !token.IsComment() {
			return true
		}
	}
	return false
}

// findBroken reads the files that spell no hole but do not compile, and the files behind them, and passes
// each to take. read holds those that have been read already. It returns the errors that are in no file that it read.
func (p *Project) findBroken(ctx context.Context, t *tree, read []*File, take func(*File, error) error) ([]project.Fault, error) {
	sv := survey{workspace: p.Workspace, tree: t, visited: map[string]bool{}}
	sv.visit = func(ctx context.Context, s *source) error {
		p.forgetSetup(t, s)
		return take(p.elaborate(ctx, t, s, nil, nil))
	}
	var behind []string // a file that does not build
	for _, f := range read {
		if f.unread() && strings.Contains(f.Problem, unbuilt) {
			behind = append(behind, f.source.path)
		} else {
			sv.visited[f.source.path] = true
		}
	}
	for _, s := range t.order {
		if !s.importOnly && !sv.visited[s.path] && (s.hasCommands && !t.mayHaveHole(s) || slices.Contains(behind, s.path)) {
			sv.targets = append(sv.targets, s)
		}
	}
	faults, err := sv.run(ctx)
	if err == nil {
		_, err = sv.visitAll(ctx, slices.DeleteFunc(behind, func(path string) bool { return !p.shadow.covers(t, t.sources[path]) }))
	}
	return faults, err
}
