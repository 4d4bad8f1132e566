package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify/leantext"
	"github.com/qedmesh/qedmesh/verify/progress"
)

var _ project.Finder = (*Project)(nil)

// Find implements project.Finder.
func (p *Project) Find(ctx context.Context, name project.GoalName) (found []project.Located, err error) {
	const attempts = 3 // an editor may save the file while Lean reads it
	for range attempts {
		found, err = p.find(ctx, name)
		if !errors.Is(err, errChanged) {
			break
		}
	}
	return found, err
}

func (p *Project) find(ctx context.Context, name project.GoalName) ([]project.Located, error) {
	t, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var sources []*source
	if name.File == "" {
		sources = p.mayDeclare(t, name.Text)
	} else {
		s, err := p.sourceAt(t, name.File)
		if err != nil {
			return nil, err
		}
		name.File, sources = p.root.repoPath(s.path), []*source{s}
	}
	var holes []project.Located
	var problem string
	for _, s := range sources {
		f, err := p.recall(t, s)
		if f == nil && err == nil {
			progress.Say(ctx, "Lean is reading "+p.root.repoPath(s.path))
			f, err = p.elaborate(ctx, t, s, nil, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", p.root.repoPath(s.path), err)
		}
		holes = append(holes, f.located()...)
		if f.Problem != "" {
			problem = fmt.Sprintf("\n%s has an error, which may hide the goal: %s", f.Path, f.Problem)
		}
	}
	matches, err := name.Match(holes)
	if !errors.Is(err, project.ErrUnknownGoal) {
		return matches, err
	}
	if name.File == "" {
		err = p.whyUnknown(t, name, sources)
	}
	return nil, fmt.Errorf("%w%s", err, problem)
}

// sourceAt returns the file with that path from the repository's root, or else the only one whose path ends so.
func (p *Project) sourceAt(t *tree, path string) (*source, error) {
	local := p.root.lakePath(path)
	if reason := t.unread[local]; reason != "" {
		return nil, fault.Usagef("%s cannot be read: %s", path, reason)
	}
	matches := []*source{t.sources[local]}
	if matches[0] == nil {
		// An accent may be stored as one character or as two.
		matches = slices.DeleteFunc(slices.Clone(t.order), func(s *source) bool {
			return !strings.HasSuffix(norm.NFC.String("/"+p.root.repoPath(s.path)), norm.NFC.String("/"+path))
		})
	}
	switch {
	case len(matches) == 0:
		return nil, fault.Usagef("%w in %s, since the project has no such file", project.ErrUnknownGoal, path)
	case len(matches) > 1:
		return nil, fault.Usagef("%s names more than one file, such as %s and %s", path, p.root.repoPath(matches[0].path), p.root.repoPath(matches[1].path))
	case matches[0].importOnly:
		return nil, fault.Usagef("%s belongs to another package, so run qedmesh there", path)
	}
	return matches[0], nil
}

// texts returns the text of each of the project's files that is wanted.
func (p *Project) texts(t *tree, wanted func(*source) bool) map[*source]string {
	texts := map[*source]string{}
	for _, s := range t.order {
		if wanted(s) && !s.importOnly {
			text, _ := os.ReadFile(filepath.Join(p.root.Lake, s.path)) // one that has just gone declares nothing
			texts[s] = string(text)
		}
	}
	return texts
}

// mayDeclare returns the files that may have a goal with that id or name, as far as their text tells.
func (p *Project) mayDeclare(t *tree, name string) []*source {
	if module, _, isID := strings.Cut(name, ":"); isID {
		return slices.DeleteFunc(slices.Clone(t.bySuffix[sourcePath(module)]), func(s *source) bool { return s.importOnly })
	}
	named, others := mentions(t, p.texts(t, t.mayHaveHole), name)
	if len(named) == 0 { // a broken proof needs no `sorry`
		named, _ = mentions(t, p.texts(t, func(s *source) bool { return !t.mayHaveHole(s) }), name)
	}
	if len(named) == 0 {
		return others
	}
	return named
}

// mentions returns the files that declare the name, and the next likeliest: those that declare its last component, or else have that word.
func mentions(t *tree, texts map[*source]string, name string) (named, others []*source) {
	wanted := project.DeclarationOf(crdt.Task(name))
	last := project.LastComponent(wanted)
	var declaring, mentioning []*source
	for _, s := range t.order {
		text := texts[s]
		if strings.HasPrefix(last, "inst") && strings.Contains(text, "instance") { // Lean may have made the name up
			named = append(named, s)
			continue
		} else if text == "" || !strings.Contains(text, last) {
			continue
		}
		mentioning = append(mentioning, s)
		for _, command := range leantext.Outline(text) {
			if strings.HasSuffix("."+command.Name, "."+wanted) {
				named = append(named, s)
			} else if project.LastComponent(command.Name) == last {
				declaring = append(declaring, s)
			}
		}
	}
	if len(declaring) == 0 {
		declaring = mentioning
	}
	return slices.Compact(named), slices.Compact(declaring)
}

// whyUnknown returns the error for a name that is no goal's in the files that were read.
func (p *Project) whyUnknown(t *tree, name project.GoalName, read []*source) error {
	var names []string
	for text := range maps.Values(p.texts(t, func(s *source) bool { return t.mayHaveHole(s) || slices.Contains(read, s) })) {
		for _, command := range leantext.Outline(text) {
			if slices.ContainsFunc(command.Tokens, func(token leantext.Token) bool { return token.Text == "sorry" || token.Text == "admit" }) {
				names = append(names, command.Name)
			} else if command.Name != "" && strings.HasSuffix("."+command.Name, "."+name.Text) {
				return fault.Usagef("%w in %s: it has no `sorry`", project.ErrUnknownGoal, command.Name)
			}
		}
	}
	return name.Unknown(names)
}

// located returns the file's holes, in the order of their goals.
func (f *File) located() []project.Located {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.places == nil {
		f.places = f.locate()
	}
	return f.places
}

func (f *File) locate() (holes []project.Located) {
	commands := leantext.Outline(f.authorsText())
	for _, goal := range f.Goals {
		for i, h := range f.holes[goal.Task] {
			if i > 0 { // the goal's proofs are checked in its first hole, which may see less
				goal.Context = crdt.Hash{}
			}
			end := len(strings.TrimRight(f.text[:h.CommandStop], " \n"))
			holes = append(holes, project.Located{
				Goal: goal, Declaration: project.DeclarationOf(goal.Task), Range: f.rangeOf(h),
				FirstLine: firstLineOf(commands, h.line),
				LastLine:  h.line + strings.Count(f.between(h.Start, max(end, h.Start)), "\n"),
				Open: func(proved func(crdt.Subject) bool) project.Editable {
					o := f.at(h)
					o.subject, o.proved = goal.Subject, proved
					return o
				},
			})
		}
	}
	return holes
}

// firstLineOf returns the line at which the declaration that has a line starts.
func firstLineOf(commands []leantext.Command, line int) int {
	at, _ := slices.BinarySearchFunc(commands, line, func(command leantext.Command, line int) int { return command.LastLine - line })
	if at == len(commands) {
		return line
	}
	return min(commands[at].FirstLine, line)
}

func (f *File) rangeOf(h holeInfo) project.Range {
	return project.Range{
		Start: project.Position{Line: h.line, Column: project.ColumnIn(f.authorsText(), f.inAuthorsText(h.Start))},
		End:   project.Position{Line: h.line + strings.Count(f.between(h.Start, h.Stop), "\n"), Column: project.ColumnIn(f.authorsText(), f.inAuthorsText(h.Stop))},
	}
}

// hasRead reports whether any version of a file has been read.
func (p *Workspace) hasRead(s *source) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.files[s.path] != nil
}
