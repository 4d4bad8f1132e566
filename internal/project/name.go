package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

// ErrUnknownGoal is in the error for a name that means no goal.
var ErrUnknownGoal = errors.New("there is no goal")

// mostListed is how many candidates an error lists.
const mostListed = 8

// GoalName is how a user names a goal: by its id, by its declaration's full or short name, or by a place.
type GoalName struct {
	Text string // as the user wrote it
	// File is set for a place, and is slash-separated from the repository's root. Line and Column are zero if not given.
	File string
	Position
}

var place = regexp.MustCompile(`(?s)^(.+\.lean)(?::(\d{1,9})(?::(\d{1,9}))?)?:?$`)

// IsPlace reports whether text is FILE[:LINE[:COLUMN]].
func IsPlace(text string) bool { return place.MatchString(text) }

// FileIn returns the FILE of a place as it is written, and is empty for any other text.
func FileIn(text string) string {
	if parts := place.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	return ""
}

// ParseGoalName reads a GOAL. A relative FILE is looked for in each of the folders, and then in root.
func ParseGoalName(text, root string, folders ...string) (GoalName, error) {
	parts := place.FindStringSubmatch(text)
	if parts == nil {
		if strings.TrimSpace(text) == "" {
			return GoalName{}, fault.Usagef("name a goal: by its id, by its theorem's name, or as FILE:LINE")
		}
		return GoalName{Text: strings.TrimSpace(text)}, nil
	}
	name := GoalName{Text: text}
	name.Line, _ = strconv.Atoi(parts[2]) // digits, or absent
	name.Column, _ = strconv.Atoi(parts[3])
	if parts[2] != "" && name.Line == 0 {
		return name, fault.Usagef("%s names no line, since lines count from 1", text)
	}
	var err error
	name.File, err = RepoPath(parts[1], root, folders...)
	return name, err
}

// RepoPath returns the slash-separated path from root of a file that the user names. A relative one is looked for in each
// of the folders, and then in root. If it is in none, it is returned as it is.
func RepoPath(file, root string, folders ...string) (string, error) {
	path := locateFile(file, append(slices.Clone(folders), root))
	if !filepath.IsAbs(path) {
		return filepath.ToSlash(filepath.Clean(path)), nil
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(path)) // without it, only the path as written is tried
	for _, path := range []string{path, filepath.Join(folder, filepath.Base(path))} {
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			return filepath.ToSlash(inside), nil
		}
	}
	return "", fault.Usagef("%s is outside the project in %s; run qedmesh in its own project, or pass --repo", file, root)
}

// locateFile returns the absolute path of file in the first folder that has it, or else file itself.
func locateFile(file string, folders []string) string {
	if filepath.IsAbs(file) {
		return file
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, file)); err == nil && filepath.IsAbs(folder) {
			return filepath.Join(folder, file)
		}
	}
	return file
}

// Located is one hole, with its goal. Holes that state the same thing may share a goal.
type Located struct {
	node.Goal
	Declaration string
	Range       Range
	// FirstLine and LastLine are those of the hole's command. They are zero if unknown.
	FirstLine, LastLine int
	// Open returns the hole, where proved is as in Goal. It is nil unless a Finder found it.
	Open func(proved func(crdt.Subject) bool) Editable
}

// Finder is a project that can find a goal in its files as they now are, and reads only those that may hold it.
type Finder interface {
	// Find returns what GoalName.Match does.
	Find(ctx context.Context, name GoalName) ([]Located, error)
}

// Editable is a hole in one of the user's files.
type Editable interface {
	Hole
	// Edit returns the edit that writes a result into the file: its proof, a comment with its counterexample, or else its
	// partial proof. It returns nil if there is nothing to write, or if that does not fit in the hole.
	Edit(ctx context.Context, result node.Result) (*Replacement, error)
}

// DeclarationOf returns the name of the declaration that a goal's id names.
func DeclarationOf(task crdt.Task) string {
	name, _, _ := strings.Cut(string(task[strings.IndexByte(string(task), ':')+1:]), "#")
	return name
}

// Match returns the holes that the name means: one for a line, and else all those of a goal, a declaration or a file.
// It fails if there is none, or if a short name fits several declarations.
func (n GoalName) Match(holes []Located) ([]Located, error) {
	if n.File != "" {
		return n.matchPlace(holes)
	}
	dotted := func(text string) string { return "." + strings.Replace(text, ":", ".", 1) }
	for _, fits := range []func(Located) bool{
		func(h Located) bool { return string(h.Task) == n.Text },
		func(h Located) bool { return h.Declaration == n.Text },
		func(h Located) bool {
			whole, _, _ := strings.Cut(string(h.Task), "#")
			return strings.HasSuffix(dotted(whole), dotted(n.Text)) || strings.HasSuffix(dotted(string(h.Task)), dotted(n.Text))
		},
	} {
		matches := keep(holes, fits)
		if slices.ContainsFunc(matches, func(h Located) bool { return h.Declaration != matches[0].Declaration }) {
			return nil, n.ambiguous(matches)
		} else if len(matches) > 0 {
			return matches, nil
		}
	}
	var declarations []string
	for _, h := range holes {
		declarations = append(declarations, h.Declaration)
	}
	return nil, n.Unknown(declarations)
}

func keep(holes []Located, wanted func(Located) bool) []Located {
	return slices.DeleteFunc(slices.Clone(holes), func(h Located) bool { return !wanted(h) })
}

func (n GoalName) matchPlace(holes []Located) ([]Located, error) {
	inFile := keep(holes, func(h Located) bool { return h.File == n.File })
	if len(inFile) == 0 {
		return nil, fault.Usagef("%w in %s; `qedmesh goals` lists those of the project", ErrUnknownGoal, n.File)
	} else if n.Line == 0 {
		return inFile, nil
	}
	slices.SortStableFunc(inFile, func(a, b Located) int { return slices.Compare(n.distance(a), n.distance(b)) })
	nearest := slices.IndexFunc(inFile, func(h Located) bool { return h.LastLine == 0 || h.FirstLine <= n.Line && n.Line <= h.LastLine })
	if nearest < 0 {
		return nil, fault.Usagef("%w in the declaration at %s:%d; the nearest are:%s", ErrUnknownGoal, n.File, n.Line, listHoles(inFile))
	}
	return inFile[nearest : nearest+1], nil
}

// distance orders holes by how far they are from the name's position. Of two lines that are equally far, the one below is nearer.
func (n GoalName) distance(h Located) []int {
	start, end := h.Range.Start, h.Range.End
	if start.Line != n.Line {
		return []int{max(start.Line-n.Line, n.Line-start.Line), -start.Line}
	}
	return []int{0, max(start.Column-n.Column, n.Column-end.Column, 0)}
}

// One returns the first of the holes that Match returned, and fails unless they are all one goal.
func (n GoalName) One(matches []Located) (Located, error) {
	if slices.ContainsFunc(matches, func(h Located) bool { return h.Task != matches[0].Task }) {
		return Located{}, n.ambiguous(matches)
	}
	return matches[0], nil
}

func (n GoalName) ambiguous(matches []Located) error {
	return fault.Usagef("%q names more than one goal; give an id or a place:%s", n.Text, listHoles(matches))
}

// Unknown returns the error for a name that means no goal. It lists the declarations whose names are like it.
func (n GoalName) Unknown(declarations []string) error {
	wanted := LastComponent(DeclarationOf(crdt.Task(n.Text)))
	declarations = slices.Compact(slices.Sorted(slices.Values(declarations)))
	guess := usertext.Guess(DeclarationOf(crdt.Task(n.Text)), declarations)
	alike := slices.DeleteFunc(declarations, func(name string) bool {
		_, near := usertext.Nearest(wanted, []string{LastComponent(name)})
		return !near && !strings.Contains(strings.ToLower(name), strings.ToLower(wanted))
	})
	if len(alike) > 1 || guess == "" && len(alike) > 0 {
		return fault.Usagef("%w %q%s; `qedmesh goals` lists them, and these have names like it:%s", ErrUnknownGoal, n.Text, guess, list(alike))
	}
	return fault.Usagef("%w %q%s; `qedmesh goals` lists them", ErrUnknownGoal, n.Text, guess)
}

// LastComponent returns what follows the last dot of a Lean name.
func LastComponent(name string) string {
	if quoted := strings.LastIndex(name, "«"); quoted >= 0 && strings.HasSuffix(name, "»") {
		return name[quoted:]
	}
	return name[strings.LastIndexByte(name, '.')+1:]
}

func listHoles(holes []Located) string {
	var lines []string
	for _, h := range holes {
		if h.File == "" {
			lines = append(lines, string(h.Task))
		} else {
			lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", h.File, h.Range.Start.Line, cmp.Or(h.Range.Start.Column, 1), h.Task))
		}
	}
	return list(lines)
}

// list puts each of the first few items on a line of its own.
func list(items []string) string {
	if more := len(items) - mostListed; more > 0 {
		items = append(items[:mostListed:mostListed], fmt.Sprintf("and %d more", more))
	}
	return "\n  " + strings.Join(items, "\n  ")
}
