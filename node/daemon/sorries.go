package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gobwas/glob"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/forge/git"
	"github.com/qedmesh/qedmesh/node/pool/lake"
	"github.com/qedmesh/qedmesh/node/sorrydb"
)

// ExportSorries lists the sorries of the project's last commit, as SorryDB does.
func ExportSorries(ctx context.Context, options Options) (list sorrydb.List, err error) {
	err = options.withCheckout(ctx, func(_ project, checkout sorrydb.Checkout) (err error) {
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
	return options.withCheckout(ctx, func(p project, checkout sorrydb.Checkout) error {
		own, err := checkout.Own(ctx, list)
		if err != nil {
			return err
		}
		goals, err := p.goalsOf(ctx, checkout, own)
		if err != nil {
			return err
		}
		selected, err := p.selection(options.Goals)
		if err != nil {
			return err
		}
		if goals = slices.DeleteFunc(goals, func(goal crdt.Task) bool { return !selected(goal) }); len(goals) == 0 {
			return fault.Refusedf("it leaves no goal to attempt in this working tree; `qedmesh goals --sorrydb` lists the sorries that are here")
		}
		options.tell(NoticeNote, fmt.Sprintf("goals to attempt: %d, from the list's %d sorries in this repository and %d in others", len(goals), len(own), len(list.Sorries)-len(own)))
		options.Goals = nil
		for _, goal := range goals {
			options.Goals = append(options.Goals, glob.QuoteMeta(string(goal)))
		}
		return nil
	})
}

func (p project) goalsOf(ctx context.Context, checkout sorrydb.Checkout, own []sorrydb.Local) (goals []crdt.Task, err error) {
	if !p.unsorry {
		return checkout.Goals(ctx, own)
	}
	for _, sorry := range own { // there a goal is a file
		goals = append(goals, crdt.Task(strings.TrimSuffix(path.Base(sorry.Location.Path), ".lean")))
	}
	return goals, nil
}

// withCheckout opens the working tree by itself. It shares the node's cache of
// readings, and does not mind whether the node runs.
func (o Options) withCheckout(ctx context.Context, use func(project, sorrydb.Checkout) error) error {
	data, dir, err := o.whereabouts()
	if err != nil {
		return err
	}
	found, err := locate(dir)
	if err != nil {
		return err
	}
	clone, err := git.Open(ctx, found.root)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(data, 0o700); err != nil {
		return err
	}
	tree, err := lake.Open(ctx, lake.Options{
		Dir: found.dir, Data: data, Workers: o.Workers, Trusted: found.joined == nil,
		Building: func() { o.tell(NoticeNote, "compiling the Lean workers") },
	})
	if err != nil {
		return err
	}
	warn := func(text string) { o.tell(node.NoticeWarning, text) }
	return errors.Join(use(found, sorrydb.Checkout{Clone: clone, Project: tree, Warn: warn}), tree.Close())
}

func (o Options) tell(kind node.NoticeKind, text string) {
	if o.Report != nil {
		o.Report(node.Notice{Event: kind, Detail: text})
	}
}
