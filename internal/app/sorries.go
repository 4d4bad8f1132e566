package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/sorrydb"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// ExportSorries lists the sorries of the project's last commit, as SorryDB does.
func ExportSorries(ctx context.Context, options daemon.Options) (list sorrydb.List, err error) {
	err = withSorries(ctx, options, func(_ workspace.Repo, checkout sorrydb.Checkout) (err error) {
		list, err = checkout.Export(ctx, time.Now())
		return err
	})
	return list, err
}

// SelectSorries narrows options.Goals to those that a SorryDB list names.
func SelectSorries(ctx context.Context, options *daemon.Options, file io.Reader) error {
	list, err := sorrydb.Read(file)
	if err != nil {
		return err
	}
	return withSorries(ctx, *options, func(repo workspace.Repo, checkout sorrydb.Checkout) error {
		own, err := checkout.Own(ctx, list)
		if err != nil {
			return err
		}
		goals, err := repo.GoalsOfSorries(ctx, checkout, own)
		if err != nil {
			return err
		}
		selected, err := repo.Select(options.Goals)
		if err != nil {
			return err
		}
		goals = slices.DeleteFunc(goals, func(goal crdt.Task) bool { return !selected(goal) })
		if len(goals) == 0 {
			return fault.Refusedf("it leaves no goal to attempt in this working tree; `qedmesh goals --sorrydb` lists the sorries that are here")
		}
		options.Reporter().Note(fmt.Sprintf("goals to attempt: %d, from the list's %d sorries in this repository and %d in others", len(goals), len(own), len(list.Sorries)-len(own)))
		options.Goals = nil
		for _, goal := range goals {
			options.Goals = append(options.Goals, glob.QuoteMeta(string(goal)))
		}
		return nil
	})
}

// withSorries opens every hole of the working tree, whatever its layout, and calls use.
func withSorries(ctx context.Context, options daemon.Options, use func(workspace.Repo, sorrydb.Checkout) error) error {
	files, err := workingTree(options)
	if err != nil {
		return err
	}
	clone, err := git.Open(ctx, files.Repo.Root)
	if err != nil {
		return err
	}
	holes, err := lake.Open(ctx, files.Lake)
	if err != nil {
		return err
	}
	return errors.Join(use(files.Repo, sorrydb.Checkout{Clone: clone, Project: holes, Warn: files.Lake.Warn}), holes.Close())
}
