package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// Prove proves or refutes one goal: by the running node, or else alone.
func Prove(ctx context.Context, options daemon.Options, request daemon.ProveRequest) (daemon.Proving, error) {
	request.Target = FromHere(request.Target)
	return callAbout(ctx, options, daemon.ProveRoute, request)
}

// Try runs tactics at a goal, and records nothing.
func Try(ctx context.Context, options daemon.Options, request daemon.TryRequest) (project.Feedback, error) {
	request.Target = FromHere(request.Target)
	return callAbout(ctx, options, daemon.TryRoute, request)
}

// Search lists the lemmas that may help with a goal.
func Search(ctx context.Context, options daemon.Options, request daemon.SearchRequest) ([]project.Lemma, error) {
	request.Target = FromHere(request.Target)
	return callAbout(ctx, options, daemon.SearchRoute, request)
}

// FromHere completes a target with this process's folder, and with its parent as the caller.
func FromHere(target daemon.Target) daemon.Target {
	here, _ := os.Getwd() // without it, a relative FILE starts at the project's root
	target.Dir, target.Caller = cmp.Or(target.Dir, here), cmp.Or(target.Caller, strconv.Itoa(os.Getppid()))
	return target
}

// callAbout is Call for a request about one goal. If no node is running, only the files that may hold the goal are read.
func callAbout[Request, Reply any](ctx context.Context, options daemon.Options, route api.Route[Request, Reply], request Request) (reply Reply, err error) {
	err = withNode(ctx, options, append(slices.Clone(offline), daemon.ReadOnDemand), func(client *api.Client) (err error) {
		reply, err = route.Call(ctx, client, request)
		return err
	})
	return reply, err
}

// Resolve returns the ids of the goals that a GOAL names. There may be several for a declaration or a file.
func Resolve(ctx context.Context, options daemon.Options, goal string) ([]crdt.Task, error) {
	options.Workers, options.Goals = 0, nil
	resolved, err := callAbout(ctx, options, daemon.ResolveRoute, FromHere(daemon.Target{Goal: goal}))
	if err == nil && len(resolved.Goals) == 0 {
		err = fault.Usagef("%w%s", project.ErrUnknownGoal, resolved.Unknown)
	}
	return resolved.Goals, err
}

// IsPattern reports whether a GOAL is a glob, or an id that cannot be a theorem's name. Commands match those against ids as they stand.
func IsPattern(goal string) bool { return !project.IsPlace(goal) && strings.ContainsAny(goal, ":-*[{") }

// RepoPaths returns the paths from the repository's root of files or folders that the user names.
func RepoPaths(options daemon.Options, files []string) (paths []string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	_, repo, err := datadir.FindWithProject(options.Repo, options.Data)
	if err != nil {
		return nil, err
	}
	here, _ := os.Getwd() // without it, a relative path starts at the project's root
	for _, file := range files {
		path, err := project.RepoPath(file, repo.Root, here, repo.Dir)
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(filepath.Join(repo.Root, path)); err != nil {
			return nil, fault.Usagef("the project has no file or folder %s", file)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// WriteEdit makes one of an answer's edits in the working tree, unless its file has changed since the edit was worked out.
func WriteEdit(ctx context.Context, options daemon.Options, answer daemon.Proving, edit *daemon.Edit) error {
	files, err := workingTree(options)
	if err != nil {
		return err
	}
	before, err := os.ReadFile(filepath.Join(files.Repo.Root, edit.File))
	if err != nil || crdt.Sum(before) != edit.Digest {
		return fault.WithStatus(fault.Infrastructure, fmt.Errorf("nothing was written, because %s has changed meanwhile: try again", edit.File))
	}
	after := slices.Concat(before[:edit.StartByte], []byte(edit.Text), before[edit.EndByte:])
	patch := project.Patch{Edits: []project.Edit{{Path: edit.File, Before: before, After: after}}}
	if err := patch.WriteIf(files.Repo.Root, ctx.Err); err != nil {
		return fault.WithStatus(fault.Infrastructure, err) // 1 would say that the goal is false
	}
	if answer.State == node.Proved {
		noteApplied(options, files.Lake.Data, []crdt.Task{answer.Goal})
	}
	return nil
}
