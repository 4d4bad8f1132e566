package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/upstream/join"
)

func joinCommand() *cli.Command {
	// The invite is the argument, and neither the mesh nor following is a choice.
	runFlags := slices.DeleteFunc(slices.Concat(proverFlags(), meshFlags(), followFlags(), capFlags(), dashboardFlags(), logFlags()), func(flag cli.Flag) bool {
		return slices.Contains([]string{"invite", "open-mesh", "alone", "follow"}, flag.Names()[0])
	})
	return &cli.Command{
		Name:      "join",
		Usage:     "lend this computer to a mesh: install Lean, download the project, and prove",
		ArgsUsage: "INVITE",
		Description: "Shows what it will download and asks first. The project's code runs only in a sandbox.\n" +
			"Caps given here hold in later runs too. `qedmesh leave` removes it all.\n\n" +
			"Example:\n  qedmesh join qedmesh1-... --cores 2 --max-temp 70",
		Flags:  append([]cli.Flag{yesFlag()}, runFlags...),
		Action: joinMesh,
	}
}

func yesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "agree without being asked", DisableDefaultText: true}
}

func joinMesh(c *cli.Context) error {
	if joined := join.All(); !c.Args().Present() && len(joined) > 0 {
		return fault.Usagef("you have joined %s, and `qedmesh run` goes on with it; to join another project, give its invite", joined[0].URL)
	} else if !c.Args().Present() {
		return fault.Usagef("join needs an invite: ask a member for the line that `qedmesh invite` prints")
	}
	// A mail may have broken the line into several arguments.
	invite, err := gossip.ParseInvite(strings.Join(c.Args().Slice(), ""))
	if err != nil {
		return err
	}
	options, err := readOptions(c, readProverFlags, readMeshFlags, readFollowFlags, readCapFlags, readDashboardFlags, readLogFlags)
	if err != nil {
		return err
	}
	if options.Repo != "" {
		return fault.Usagef("join makes a clone of its own, in --data; to use yours, run `qedmesh run --follow --invite INVITE` in it")
	}
	project, agreed, err := join.Plan(invite, options.Data)
	if err != nil {
		return err
	}
	if !agreed {
		caps, err := options.Caps()
		if err != nil {
			return err
		}
		fmt.Fprint(os.Stderr, plainLines(project.Terms(c.Context, caps)))
		if err := requireYes(c, "Join?", "not joined, and nothing was changed"); err != nil {
			return err
		}
	}
	if err := project.SetUp(c.Context, options.Caps, os.Stderr); err != nil {
		return err
	}
	options.Repo, options.Data, options.Mesh.Invite = project.LakeDir(), project.Dir, invite.Encode()
	for _, option := range donor.Options {
		if settings.Given(c, option.Name) {
			options.KeepCaps = append(options.KeepCaps, option.Name)
		}
	}
	return runNode(c, options)
}

// runAgain returns the `run` that goes on with a joined project, with the flags that the node does not remember.
func runAgain(c *cli.Context) string {
	given := slices.DeleteFunc([]string{"budget", "longer-searches", "workers", "no-lan"}, func(name string) bool { return !settings.Given(c, name) })
	return nextCommand(c, "run"+copyFlags(c, given...))
}

func leaveCommand() *cli.Command {
	return &cli.Command{
		Name:  "leave",
		Usage: "remove all that join set up",
		Description: "Deletes the joined project, its node's data and service, and the Lean that join installed.\n" +
			"Proofs that no peer is known to hold are kept, and it says where. At a terminal it asks first.\n\nExample:\n  qedmesh leave",
		Flags: []cli.Flag{yesFlag()},
		Action: func(c *cli.Context) error {
			left, err := app.Leave(c.Context, commonOptions(c), func(joined *join.Project) error { return confirmLeaving(c, joined) })
			if c.Bool("json") && err == nil {
				return printJSON(left)
			}
			for _, path := range left.Removed {
				printLine(os.Stderr, "Removed %s", path)
			}
			if kept := left.Kept; kept != nil {
				printLine(os.Stderr, "Kept %s that no peer is known to hold, in %s", count(kept.Proofs, "proof"), kept.Dir)
				printLine(os.Stderr, "Read proofs.txt there, or in a clone of the project run: qedmesh apply --repo . --data %q", kept.Dir)
			}
			return err
		},
	}
}

// confirmLeaving asks before leaving, if there is a terminal and no --yes.
func confirmLeaving(c *cli.Context, joined *join.Project) error {
	if c.Bool("yes") || !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	printLine(os.Stderr, "Leaving %s deletes, for good:", joined.URL)
	printLine(os.Stderr, "  %s, but for any proof that no peer is known to hold", joined.Dir)
	for _, lean := range joined.Toolchains {
		printLine(os.Stderr, "  %s, unless another joined project uses it", lean)
	}
	if agreed, _ := askYesOrNo(c.Context, "Leave?"); !agreed { // an interrupt is a no
		return fault.Refusedf("nothing was removed")
	}
	return nil
}
