package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
)

func inviteCommand() *cli.Command {
	return &cli.Command{
		Name:  "invite",
		Usage: "print an invite to this node's private mesh",
		Description: "Whoever has the line can join, so send it privately. Each of the founder's invites is new,\n" +
			"and can be revoked by itself. Any other member passes on the invite that it joined with.\n\n" +
			"Example:\n  qedmesh invite",
		Action: printInvite,
		Subcommands: []*cli.Command{
			{
				Name: "revoke", ArgsUsage: "INVITE|ID", Usage: "admit nobody new with an invite; those who have joined stay",
				Description: "Only the founder can.\n\nExample:\n  qedmesh invite revoke qedmesh1-...",
				Action:      revokeWith(daemon.RevokeRoute),
			},
			{
				Name: "remove", ArgsUsage: "AGENT|KEY", Usage: "shut a member out, and revoke its invite",
				Description: "Only the founder can.\n\nExample:\n  qedmesh invite remove thinkpad-3f9a",
				Action:      revokeWith(daemon.RemoveRoute),
			},
		},
	}
}

// printInvite prints an invite on stdout, for scripts, and all else on stderr.
func printInvite(c *cli.Context) error {
	if c.Args().Present() {
		return listCommands(c)
	}
	invitation, err := call(c, daemon.InviteRoute, api.None{})
	return printResult(c, invitation, err, func() {
		say("%s", invitation.Invite)
		for _, warning := range invitation.Warnings {
			printLine(os.Stderr, "warning: %s", warning)
		}
		if invitation.Repository != "" {
			printLine(os.Stderr, "It leads to %s, branch %s.", invitation.Repository, cmp.Or(invitation.Branch, "HEAD"))
		}
		printLine(os.Stderr, "Send it privately. Others run `qedmesh join INVITE`, or in their own clone `qedmesh run --invite INVITE`.")
		if invitation.Revocable {
			printLine(os.Stderr, "To take it back: %s", nextCommand(c, "invite revoke "+invitation.ID.String()))
		}
	})
}

func revokeWith(route api.Route[string, daemon.Revoked]) cli.ActionFunc {
	return func(c *cli.Context) error {
		if !c.Args().Present() {
			return fault.Usagef("%s needs %s; see `%[1]s --help`", c.Command.HelpName, c.Command.ArgsUsage)
		}
		revoked, err := call(c, route, strings.Join(c.Args().Slice(), " ")) // a wrapped invite may come in pieces
		return printResult(c, revoked, err, func() {
			for _, member := range revoked.Removed {
				say("Removed member %s.", member.Short())
			}
			for _, invite := range revoked.Invites {
				say("Invite %s admits nobody new.", invite.Short())
			}
			if revoked.AllInvites {
				say("It never connected to this node, so its invite is unknown: no invite issued so far admits anybody new.")
			}
			if revoked.Pending {
				say("The mesh hears of this when the node next runs: %s", nextCommand(c, "run"))
			}
		})
	}
}
