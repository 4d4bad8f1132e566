package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/agent/mcp"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/eventlog"
	"github.com/qedmesh/qedmesh/node"
)

// onDemandFlag makes `qedmesh mcp` the node that its servers share.
const onDemandFlag = "on-demand-node"

//go:embed skills/qedmesh/SKILL.md
var skill string

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name:  "mcp",
		Usage: "serve a coding agent over the Model Context Protocol",
		Description: "Speaks on stdin and stdout. The tools are goals, take, try, search, prove, offer and drop, and none changes a file.\n" +
			"If no node is running, the first call starts one, which all agents share and which stops after the last.\n\n" +
			"Example:\n  qedmesh mcp --as ada",
		Flags: []cli.Flag{
			agentNameFlag(), peerNotesFlag(), workersFlag(), aloneFlag(), noLANFlag(),
			&cli.BoolFlag{Name: "skill", Usage: "only print the SKILL.md that teaches an agent these tools", DisableDefaultText: true},
			&cli.BoolFlag{Name: onDemandFlag, Hidden: true},
		},
		Action: serveMCP,
	}
}

func serveMCP(c *cli.Context) error {
	if c.Bool("skill") {
		_, err := fmt.Print(skill)
		return err
	}
	options, err := readOptions(c, readOnDemandFlags)
	if err != nil {
		return err
	}
	if c.Bool(onDemandFlag) {
		options.Report = nil // the log has it all, and nobody reads stderr until the end
		return app.RunOnDemand(c.Context, options)
	}
	shared := &app.SharedNode{Options: options, Args: slices.Concat(os.Args[1:], []string{"--" + onDemandFlag})}
	err = mcp.Serve(c.Context, mcp.Config{
		Node: shared, Version: version(), Dir: target("").Dir, Name: c.String("as"), PeerNotes: c.Bool("peer-notes"),
		Filter: func(files, states []string) (func(node.Listing) bool, error) {
			return goalFilter(options, files, states)
		},
	})
	return errors.Join(err, shared.Close())
}

// readOnDemandFlags reads the options of the node that a server starts. Limits that the user has set for `run` hold for it too.
func readOnDemandFlags(c *cli.Context, options *daemon.Options) (err error) {
	if err := settings.Reread(c, []string{"workers", "alone", "no-lan"}, c.Set); err != nil {
		return err
	}
	options.Mesh = daemon.MeshOptions{Alone: c.Bool("alone"), NoLAN: c.Bool("no-lan")}
	options.Log = eventlog.Options{Enabled: true, Version: version()}
	options.Workers, err = readWorkers(c)
	if err != nil {
		return err
	}
	return readCaps(c, options, donor.Unlimited()) // somebody waits for all that it does
}
