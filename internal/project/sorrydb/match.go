package sorrydb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// Local is a listed sorry that belongs to this repository.
type Local struct {
	Sorry
	// moved says that its file may have changed since its commit, so its position means little.
	moved bool
}

var commitName = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)

// Own returns the sorries of a list that belong to this repository: by one of
// its remotes, by a commit that it has, or because they name no other.
func (c Checkout) Own(ctx context.Context, list List) (own []Local, err error) {
	remotes, err := c.Clone.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	nameOf := func(remote string) string { return strings.ToLower(webURL(remote)) }
	ours := map[string]bool{"": true, nameOf(c.Clone.Dir): true}
	for _, remote := range remotes {
		ours[nameOf(remote)] = true
	}
	changes, err := c.changesByCommit(ctx, list)
	if err != nil {
		return nil, err
	}
	for _, sorry := range list.Sorries {
		sorry.Location.Path = path.Clean(sorry.Location.Path)
		if changed, known := changes[sorry.Repo.Commit]; known || ours[nameOf(sorry.Repo.Remote)] {
			own = append(own, Local{sorry, changed[sorry.Location.Path] || !known && sorry.Repo.Commit != ""})
		}
	}
	if len(own) == 0 && len(list.Sorries) > 0 {
		return nil, fault.Usagef("none of its sorries is in this repository; run this in a clone of one that it names, such as %.200q", webURL(list.Sorries[0].Repo.Remote))
	}
	return own, nil
}

// changesByCommit returns the files that have changed since each of a list's commits that the clone has.
func (c Checkout) changesByCommit(ctx context.Context, list List) (map[string]map[string]bool, error) {
	named := map[string]bool{}
	for _, sorry := range list.Sorries {
		named[sorry.Repo.Commit] = true
	}
	maps.DeleteFunc(named, func(commit string, _ bool) bool { return !commitName.MatchString(commit) })
	held, err := c.Clone.LocalCommits(ctx, slices.Collect(maps.Keys(named)))
	changes := map[string]map[string]bool{}
	for name, commit := range held {
		changes[name], err = c.changedSince(ctx, commit)
		if err != nil {
			return nil, err
		}
	}
	return changes, err
}

// Goals returns the goals that the sorries stand for now. A sorry is found by its
// position if its file is unchanged, and else by the text of its goal.
func (c Checkout) Goals(ctx context.Context, own []Local) (goals []crdt.Task, err error) {
	byPath := map[string][]Local{}
	for _, sorry := range own {
		byPath[sorry.Location.Path] = append(byPath[sorry.Location.Path], sorry)
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		var places placeIndex
		switch file, err := c.Project.Read(ctx, path); {
		case err == nil:
			places.all = file.Sorries()
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
		for _, sorry := range byPath[path] {
			found, err := places.find(ctx, sorry)
			if err != nil {
				return nil, err
			}
			goals = append(goals, found...)
			if len(found) == 0 {
				c.Warn(missing(sorry))
			}
		}
	}
	slices.Sort(goals)
	return slices.Compact(goals), nil
}

func missing(sorry Local) string {
	at := sorry.Location
	text := fmt.Sprintf("the listed sorry at %.300s:%d:%d is no goal here", at.Path, at.StartLine, at.StartColumn)
	if sorry.moved {
		text += fmt.Sprintf(": it may have been proved or changed since commit %.12s", sorry.Repo.Commit)
	}
	return text
}

// placeIndex is one file's sorries.
type placeIndex struct {
	all     []lake.Sorry
	byState map[string][]lake.Sorry // made when it is first needed, since that takes Lean
}

func (p *placeIndex) find(ctx context.Context, sorry Local) (goals []crdt.Task, err error) {
	candidates := p.all
	byText := sorry.moved && sorry.DebugInfo.Goal != ""
	if byText {
		candidates, err = p.showing(ctx, sorry.DebugInfo.Goal)
		if err != nil {
			return nil, err
		}
	}
	for _, place := range candidates {
		if place.Start == (lake.Position{Line: sorry.Location.StartLine, Column: sorry.Location.StartColumn}) {
			return []crdt.Task{place.Goal.Task}, nil
		} else if byText {
			goals = append(goals, place.Goal.Task)
		}
	}
	return goals, nil
}

func (p *placeIndex) showing(ctx context.Context, state string) ([]lake.Sorry, error) {
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if p.byState == nil {
		p.byState = map[string][]lake.Sorry{}
		for _, place := range p.all {
			shown, err := place.State(ctx)
			if err != nil {
				return nil, err
			}
			p.byState[unwrapped(shown)] = append(p.byState[unwrapped(shown)], place)
		}
	}
	return p.byState[unwrapped(state)], nil
}
