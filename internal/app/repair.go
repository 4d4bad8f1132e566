package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/repair"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// PlanRepair works out the repairs of the working tree's broken proofs, and writes nothing there.
// The request's files are as the user named them.
func PlanRepair(ctx context.Context, options daemon.Options, request repair.Request) (repair.Report, error) {
	files, err := workingTree(options)
	if err != nil {
		return repair.Report{}, err
	}
	return planRepair(ctx, files, stateOf(files), request)
}

// Repair writes PlanRepair's patch into the working tree: all of it, or nothing.
func Repair(ctx context.Context, options daemon.Options, request repair.Request) (report repair.Report, err error) {
	_, err = write(ctx, options, func(files workspace.Checkout, start treeState) (_ project.Patch, err error) {
		report, err = planRepair(ctx, files, start, request)
		return report.Patch, err
	})
	return report, err
}

func planRepair(ctx context.Context, files workspace.Checkout, start treeState, request repair.Request) (repair.Report, error) {
	named := request.Files
	request.Files = nil
	for _, name := range named {
		path, err := sourceIn(files.Repo, name)
		if err != nil {
			return repair.Report{}, err
		}
		request.Files = append(request.Files, path)
	}
	sources, err := lake.Open(ctx, files.Lake)
	if err != nil {
		return repair.Report{}, err
	}
	report, err := repair.Project(ctx, sources, request)
	return report, cmp.Or(start.verify(), errors.Join(err, sources.Close())) // a change is the likely cause of any other error
}

// sourceIn finds a Lean file from the current folder or else from the project's, and returns its path from the repository's root.
func sourceIn(repo workspace.Repo, name string) (string, error) {
	for _, candidate := range []string{name, filepath.Join(repo.Dir, name)} {
		folder, _ := filepath.Abs(filepath.Dir(candidate)) // what fails here is not found below
		folder, _ = filepath.EvalSymlinks(folder)
		path := filepath.Join(folder, filepath.Base(candidate))
		inProject, _ := filepath.Rel(repo.Dir, path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && filepath.Ext(path) == ".lean" && filepath.IsLocal(inProject) {
			inRepo, err := filepath.Rel(repo.Root, path)
			return filepath.ToSlash(inRepo), err
		}
	}
	return "", fault.Usagef("%s is not a Lean file of the project in %s: name such files, or none to mend all", name, repo.Dir)
}
