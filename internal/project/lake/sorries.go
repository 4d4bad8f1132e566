package lake

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// Position is a place in a file as Lean counts: lines from 1, and code points from 0.
type Position struct{ Line, Column int }

// Sorry is one place in the source that stands for a goal. A goal may have several.
type Sorry struct {
	Goal       node.Goal
	Start, End Position

	file *File
}

// State returns the hypotheses and the target as Lean shows them, for which it reads the file again.
func (s Sorry) State(ctx context.Context) (string, error) {
	open, err := s.file.Hole(ctx, project.Goal{Subject: s.Goal.Subject})
	if err != nil {
		return "", err
	}
	brief, err := open.Brief(ctx)
	return brief.State, err
}

// Sorries lists the places that a proof could fill, in the order of the source.
func (f *File) Sorries() (all []Sorry) {
	for _, goal := range f.Goals {
		for _, h := range f.holes[goal.Task] {
			if h.Unfillable == "" && f.blankEnding(h.Stop) == nil {
				before := f.between(0, h.Start)
				start := Position{h.line, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])}
				end := start.after(f.text[h.Start:h.Stop])
				all = append(all, Sorry{goal, start, end, f})
			}
		}
	}
	slices.SortFunc(all, func(a, b Sorry) int {
		return cmp.Or(a.Start.Line-b.Start.Line, a.Start.Column-b.Start.Column)
	})
	return all
}

// after returns the position at which a text that starts at p ends.
func (p Position) after(text string) Position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		return Position{p.Line + strings.Count(text, "\n"), utf8.RuneCountInString(text[last+1:])}
	}
	return Position{p.Line, p.Column + utf8.RuneCountInString(text)}
}

// Files reads every file that may hold a hole, and returns them by path. One that
// cannot be read has only its Problem.
func (p *Project) Files(ctx context.Context) ([]*File, error) {
	t, files, err := p.readAll(ctx)
	if err != nil {
		return nil, err
	}
	for path, problem := range t.unread {
		files = append(files, &File{File: node.File{Path: p.root.repoPath(path), Problem: problem}})
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}
