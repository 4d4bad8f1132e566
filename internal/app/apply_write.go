package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// ErrJoined is the error for an Apply in a project that `join` cloned.
var ErrJoined = fault.Usagef("this project was joined to lend it time, so its files are not yours to edit")

// Apply writes Plan's patch into the working tree: all of it, or nothing.
func Apply(ctx context.Context, options daemon.Options) (project.Patch, error) {
	return write(ctx, options, func(files workspace.Checkout, start treeState) (project.Patch, error) {
		return plan(ctx, options, files, start)
	})
}

// planner works out a patch for the working tree, which was in the state start.
type planner func(files workspace.Checkout, start treeState) (project.Patch, error)

// write makes a patch and writes it into the working tree, unless that has changed meanwhile.
func write(ctx context.Context, options daemon.Options, plan planner) (project.Patch, error) {
	files, err := workingTree(options)
	if err != nil {
		return project.Patch{}, err
	}
	if files.Repo.Joined != nil {
		return project.Patch{}, ErrJoined
	}
	root, log := files.Repo.Root, writeLog{dir: files.Lake.Data}
	if err := refuseMidMerge(ctx, root); err != nil {
		return project.Patch{}, err
	}
	undone, err := log.recover(ctx)
	if err != nil {
		return project.Patch{}, err
	}
	if undone {
		options.Reporter().Warn("the last `qedmesh apply` was killed while it wrote, so its edits have been undone")
	}
	start := stateOf(files)
	patch, err := plan(files, start)
	if err != nil || len(patch.Edits) == 0 {
		return patch, err
	}
	err = log.write(ctx, root, patch, func() error {
		if err := refuseMidMerge(ctx, root); err != nil {
			return err
		}
		return errors.Join(ctx.Err(), start.verify())
	})
	if err != nil {
		return patch, err
	}
	noteApplied(options, log.dir, patch.Filled)
	return patch, nil
}

// noteApplied tells a running node, by way of its data directory, of the goals that have been filled.
func noteApplied(options daemon.Options, data string, filled []crdt.Task) {
	if len(filled) == 0 {
		return
	}
	if err := datadir.NoteApplied(data, filled); err != nil {
		options.Reporter().Warn("the dashboard will not count these proofs: " + err.Error())
	}
}

// refuseMidMerge fails during a merge or a conflict, so that proofs are not mixed into its resolution.
func refuseMidMerge(ctx context.Context, root string) error {
	repo := git.Repo{Dir: root}
	if command := repo.Stopped(); command != "" {
		return fault.Refusedf("nothing was written, because a `git %s` has stopped midway: finish it with --continue or give it up with --abort, and try again", command)
	}
	if path := repo.Conflicted(ctx); path != "" {
		return fault.Refusedf("nothing was written, because %s has a conflict: resolve it, `git add` it, and try again", path)
	}
	return nil
}

// treeState is the state of the working tree before a build.
type treeState struct {
	repo     git.Repo
	position string
	inputs   lake.Inputs
}

func stateOf(files workspace.Checkout) treeState {
	repo := git.Repo{Dir: files.Repo.Root}
	return treeState{repo, repo.Position(), lake.ReadInputs(lake.Root{Repo: files.Repo.Root, Lake: files.Repo.Dir}, files.Lake.Data)}
}

// verify fails if the working tree has changed since.
func (s treeState) verify() error {
	if now := s.repo.Position(); now != s.position {
		return fault.Refusedf("nothing was written, because git switched from %s to %s while the proofs were being built: try again", s.position, now)
	}
	if path, changed := s.inputs.Changed(); changed {
		return fault.Refusedf("nothing was written, because %s changed while the proofs were being built: try again", path)
	}
	return nil
}

// writeLog keeps a patch in the data directory while it is written, so that the next apply can undo a half-done write.
type writeLog struct{ dir string }

// pendingWrite is the log's content.
type pendingWrite struct {
	Root  string         `json:"root"`
	Edits []project.Edit `json:"edits"`
}

func (l writeLog) path() string { return filepath.Join(l.dir, "apply.json") }

// lock locks the log, so that one apply does not undo the write of another that is still running.
func (l writeLog) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(l.dir, "apply.lock"))
	if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another `qedmesh apply`: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

func (l writeLog) write(ctx context.Context, root string, patch project.Patch, condition func() error) error {
	unlock, err := l.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := statefile.Save(l.path(), pendingWrite{root, patch.Edits}); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	defer func() { _ = os.Remove(l.path()) }() // a log that stays behind undoes nothing
	return patch.WriteIf(root, condition)
}

// recover undoes a write that was left half done, and reports whether there was one.
func (l writeLog) recover(ctx context.Context) (undone bool, err error) {
	if _, err := os.Stat(l.path()); errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	unlock, err := l.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	var pending pendingWrite
	if err := statefile.Load(l.path(), &pending); err != nil {
		return false, err
	}
	undone, err = (project.Patch{Edits: pending.Edits}).Recover(pending.Root)
	if err != nil {
		return false, fmt.Errorf("undo the last `qedmesh apply`, which was killed: %w", err)
	}
	return undone, os.RemoveAll(l.path())
}
