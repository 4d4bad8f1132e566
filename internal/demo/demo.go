// Package demo runs three nodes on loopback, which prove the sample project between them.
package demo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/sample"
	"github.com/qedmesh/qedmesh/node"
)

// Agents are the nodes' ids. The first founds the mesh.
var Agents = [...]string{"red", "green", "blue"}

// Result is how the demo ended.
type Result struct {
	Summary daemon.Summary // on which all the nodes agree
	// Patch is what the last node would apply. It builds.
	Patch project.Patch
}

// Run writes the sample project into a temporary folder, proves it and removes
// it. Every node starts from the same options, and so shares their Report.
// Only the first serves a dashboard, and watch is given a client of it.
func Run(ctx context.Context, options daemon.Options, watch func(context.Context, *api.Client) (stop func())) (result Result, err error) {
	dir, err := os.MkdirTemp("", "qedmesh-demo-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	options.Repo = filepath.Join(dir, "sample")
	if err := sample.Write(options.Repo); err != nil {
		return result, err
	}
	options.Workers = 1
	options.Mesh = daemon.MeshOptions{Listen: []string{"/ip4/127.0.0.1/tcp/0"}, NoLAN: true}

	starting, abandon := context.WithCancel(ctx)
	defer abandon()
	var summaries [len(Agents)]daemon.Summary
	nodes, running := errgroup.WithContext(starting)
	for i, agent := range Agents {
		options.Agent, options.Data = agent, filepath.Join(dir, agent)
		var d *daemon.Daemon
		d, err = daemon.Open(running, options, daemon.AllServices...)
		if err != nil {
			break
		}
		nodes.Go(func() (err error) {
			if i == 0 {
				defer watch(running, d.Client())()
			}
			summaries[i], err = d.Run(running)
			return errors.Join(err, d.Close())
		})
		if i == 0 {
			if !options.UntilIdle && options.Report != nil {
				options.Report(node.Notice{Event: daemon.NoticeNote, Agent: agent, Detail: "a command reaches this node with its data directory, as in `qedmesh status --data " + options.Data + "`"})
			}
			var invitation daemon.Invitation
			invitation, err = daemon.InviteRoute.Call(running, d.Client(), api.None{})
			if err != nil {
				break
			}
			options.Mesh.Invite, options.Dashboard = invitation.Invite, daemon.DashboardOptions{}
		}
	}
	if err != nil {
		abandon()
	}
	// A node's own error is the cause of any that came from starting the next.
	if err := cmp.Or(nodes.Wait(), err, ctx.Err()); err != nil {
		return result, err
	}
	first := summaries[0]
	for _, other := range summaries {
		if other.Digest != first.Digest || other.Goals != first.Goals || other.Proved != first.Proved || other.Refuted != first.Refuted {
			return result, errors.New("the nodes ended in disagreement; please run `qedmesh doctor` and report this")
		}
	}
	result.Summary, options.Mesh = first, daemon.MeshOptions{}
	result.Patch, err = app.Plan(ctx, options)
	return result, err
}
