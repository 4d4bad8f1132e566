package lake

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Revision is a Lean file before and after a change. Before is empty for a new one.
type Revision struct {
	Path          string // slash-separated, from the repository's root
	Before, After string
}

// Touched is a file, and those of its goals that a change touches.
type Touched struct {
	File  *File
	Goals []node.Goal
}

// Touched reads the files that a change edits and those that import them. A goal is touched if its
// declaration has changed, or a definition under its statement has. Comments and layout do not count.
func (p *Workspace) Touched(ctx context.Context, revisions []Revision) ([]Touched, error) {
	t, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes := map[string]*fileChange{} // by path from the Lake root
	for _, revision := range revisions {
		if change := compare(revision); change.alters {
			changes[p.root.lakePath(revision.Path)] = change
		}
	}
	paths := slices.DeleteFunc(t.withImporters(slices.Collect(maps.Keys(changes))), func(path string) bool {
		return !t.mayHaveHole(t.sources[path]) || t.sources[path].importOnly
	})
	touched := make([]Touched, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.width)
	for i, path := range paths {
		group.Go(func() error {
			f, err := p.Read(ctx, p.root.repoPath(path))
			if err == nil {
				touched[i] = Touched{f, slices.DeleteFunc(slices.Clone(f.Goals), func(goal node.Goal) bool { return !f.isTouched(goal, changes) })}
			}
			return err
		})
	}
	return touched, group.Wait()
}

func (f *File) isTouched(goal node.Goal, changes map[string]*fileChange) bool {
	own := changes[f.source.path]
	return slices.ContainsFunc(f.holes[goal.Task], func(h holeInfo) bool {
		return own.coversLine(h.line) || slices.ContainsFunc(h.Definitions, func(used openTheorem) bool {
			if used.Module == f.module {
				return own.covers(used.Declaration)
			}
			return slices.ContainsFunc(f.tree.bySuffix[sourcePath(used.Module)], func(s *source) bool { return changes[s.path].covers(used.Declaration) })
		})
	})
}

// fileChange says which commands of a file are new or edited. A nil one has none.
type fileChange struct {
	alters  bool // the file's code at all
	outline []leantext.Command
	lines   map[int]bool    // by each command's first line
	names   map[string]bool // by the name of each declaration that has one
	unnamed bool            // a declaration without a name has changed, such as an instance
}

func compare(revision Revision) *fileChange {
	before := leantext.Outline(revision.Before)
	change := &fileChange{outline: leantext.Outline(revision.After), lines: map[int]bool{}, names: map[string]bool{}}
	known := map[crdt.Hash]bool{}
	for _, meaning := range meanings(before) {
		known[meaning] = true
	}
	change.alters = len(before) != len(change.outline)
	for i, meaning := range meanings(change.outline) {
		command, changed := change.outline[i], !known[meaning]
		change.alters, change.lines[command.FirstLine] = change.alters || changed, changed
		if command.Name != "" {
			change.names[command.Name] = changed
		} else if command.Keyword != "example" && command.Declares() {
			change.unnamed = change.unnamed || changed
		}
	}
	return change
}

// meanings digests each command's code, with that of the commands above it that could change how it is read.
func meanings(outline []leantext.Command) []crdt.Hash {
	digests := make([]crdt.Hash, len(outline))
	var context crdt.Hash
	for i, command := range outline {
		words := []string{command.Namespace}
		for _, token := range command.Tokens {
			if !token.IsComment() {
				words = append(words, token.Text)
			}
		}
		digests[i] = combine(context, crdt.Sum([]byte(strings.Join(words, " "))))
		if slices.Contains(changesReading, command.Keyword) {
			context = digests[i]
		}
	}
	return digests
}

// changesReading lists the commands that can make a later statement say something else.
var changesReading = []string{"variable", "include", "omit", "open", "notation", "infix", "infixl", "infixr", "prefix", "postfix", "macro", "macro_rules"}

func (c *fileChange) coversLine(line int) bool {
	if c == nil {
		return false
	}
	command, found := leantext.CommandAt(c.outline, line)
	return !found || c.lines[command.FirstLine]
}

// covers reports whether a declaration has changed. One that Lean names itself belongs to the
// declaration that its name starts with, or else to one that has no name.
func (c *fileChange) covers(declaration string) bool {
	if c == nil {
		return false
	}
	for name := declaration; name != ""; name = name[:max(0, strings.LastIndexByte(name, '.'))] {
		if changed, declared := c.names[name]; declared {
			return changed || name != declaration && c.unnamed
		}
	}
	return c.unnamed
}
