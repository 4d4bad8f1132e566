// Package app has the commands that do one thing and exit. A command that needs the node calls a route
// of internal/daemon through Call or withNode. One that needs only the user's files opens them with workingTree.
package app

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// offline lists the services of a node that a command opens because none is running.
// That node attempts nothing and talks to no peer. With workers, it checks the proofs that it has.
var offline = []daemon.Service{
	daemon.FindToolchain, daemon.TolerateFullDisk, daemon.AnswerOffline, daemon.ReadMesh, daemon.ReadUpstream, daemon.UseAnchors,
}

// Call asks one route of the project's node, whether or not that is running.
func Call[Request, Reply any](ctx context.Context, options daemon.Options, route api.Route[Request, Reply], request Request) (reply Reply, err error) {
	// Nearly all that an offline node allocates lasts until its end, so collecting sooner frees little.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	err = withNode(ctx, options, offline, func(client *api.Client) (err error) {
		reply, err = route.Call(ctx, client, request)
		return err
	})
	return reply, err
}

// withNode calls use with a client of the project's running node. If there is
// none, it runs one with the given services for as long as use takes.
func withNode(ctx context.Context, options daemon.Options, services []daemon.Service, use func(*api.Client) error) error {
	options.UntilIdle = false
	for {
		data, err := options.DataDir()
		if err != nil {
			return err
		}
		release := keepOnDemandNode(ctx, data)
		if client, running := api.Dial(ctx, data); running {
			return errors.Join(use(client), release())
		}
		if err := release(); err != nil {
			return err
		}
		d, err := daemon.Open(ctx, options, services...)
		switch {
		case errors.Is(err, datadir.ErrRunning): // it started just now
		case err != nil:
			return err
		default:
			return errors.Join(d.RunWhile(ctx, use), d.Close())
		}
	}
}

// workingTree returns the user's own files, which a node that follows upstream does not read.
// It shares the node's caches, and works whether or not the node is running.
func workingTree(options daemon.Options) (workspace.Checkout, error) {
	data, repo, err := datadir.FindWithProject(options.Repo, options.Data)
	if err != nil {
		return workspace.Checkout{}, err
	}
	files := repo.WorkingTree(data, options.Workers, options.Reporter())
	files.GoalsNamed, files.Lake.Axioms = len(options.Goals) > 0, workspace.Axioms(repo.Root, options.Axioms)
	return files, os.MkdirAll(data, 0o700)
}
