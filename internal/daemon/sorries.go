package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/sorrydb"
)

// ExportSorries lists the sorries of the project's last commit, as SorryDB does.
func ExportSorries(ctx context.Context, options Options) (list sorrydb.List, err error) {
	err = options.withSorries(ctx, func(_ tree, checkout sorrydb.Checkout) (err error) {
		list, err = checkout.Export(ctx, time.Now())
		return err
	})
	return list, err
}

// SelectSorries narrows options.Goals to those that a SorryDB list names.
func SelectSorries(ctx context.Context, options *Options, file io.Reader) error {
	list, err := sorrydb.Read(file)
	if err != nil {
		return err
	}
	return options.withSorries(ctx, func(files tree, checkout sorrydb.Checkout) error {
		own, err := checkout.Own(ctx, list)
		if err != nil {
			return err
		}
		goals, err := files.project.goalsOf(ctx, checkout, own)
		if err != nil {
			return err
		}
		selected, err := files.project.selection(options.Goals)
		if err != nil {
			return err
		}
		if goals = slices.DeleteFunc(goals, func(goal crdt.Task) bool { return !selected(goal) }); len(goals) == 0 {
			return fault.Refusedf("it leaves no goal to attempt in this working tree; `qedmesh goals --sorrydb` lists the sorries that are here")
		}
		files.tell(NoticeNote, fmt.Sprintf("goals to attempt: %d, from the list's %d sorries in this repository and %d in others", len(goals), len(own), len(list.Sorries)-len(own)))
		options.Goals = nil
		for _, goal := range goals {
			options.Goals = append(options.Goals, glob.QuoteMeta(string(goal)))
		}
		return nil
	})
}

func (p repo) goalsOf(ctx context.Context, checkout sorrydb.Checkout, own []sorrydb.Local) (goals []crdt.Task, err error) {
	if !p.unsorry {
		return checkout.Goals(ctx, own)
	}
	for _, sorry := range own { // there a goal is a file
		goals = append(goals, crdt.Task(strings.TrimSuffix(path.Base(sorry.Location.Path), ".lean")))
	}
	return goals, nil
}

// withSorries opens every hole of the working tree, whatever its layout. It shares
// the node's cache of readings, and does not mind whether the node runs.
func (o Options) withSorries(ctx context.Context, use func(tree, sorrydb.Checkout) error) error {
	data, dir, err := o.whereabouts()
	if err != nil {
		return err
	}
	files, err := o.workingTree(data, dir)
	if err != nil {
		return err
	}
	clone, err := git.Open(ctx, files.project.root)
	if err != nil {
		return err
	}
	holes, err := lake.Open(ctx, files.lakeOptions())
	if err != nil {
		return err
	}
	return errors.Join(use(files, sorrydb.Checkout{Clone: clone, Project: holes, Warn: files.warn}), holes.Close())
}
