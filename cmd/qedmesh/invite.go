package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	manet "github.com/multiformats/go-multiaddr/net"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/qedmesh/qedmesh/node/api"
	"github.com/qedmesh/qedmesh/node/daemon"
	"github.com/qedmesh/qedmesh/node/fault"
)

func meshFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "listen", Usage: "listen on `ADDRESS`, such as 0.0.0.0:4710 or /ip4/0.0.0.0/tcp/4710; outside a mesh, this founds a private one"},
		&cli.StringFlag{Name: "invite", Usage: "join the private mesh of this `INVITE`"},
		&cli.BoolFlag{Name: "open-mesh", Usage: "join the open mesh that the repository's qedmesh.toml names", DisableDefaultText: true},
		&cli.BoolFlag{Name: "alone", Usage: "talk to no peer in this run", DisableDefaultText: true},
		&cli.BoolFlag{Name: "no-lan", Usage: "do not look for members on the local network", DisableDefaultText: true},
		&cli.BoolFlag{Name: "map-ports", Usage: "ask the router to forward the port, by UPnP or NAT-PMP", DisableDefaultText: true},
	}
}

func readMeshFlags(c *cli.Context, options *daemon.Options) error {
	options.Mesh = daemon.MeshOptions{
		Listen: listenAddresses(c.StringSlice("listen")), Invite: c.String("invite"), Open: c.Bool("open-mesh"), Alone: c.Bool("alone"),
		NoLAN: c.Bool("no-lan"), MapPorts: c.Bool("map-ports"),
	}
	if c.IsSet("invite") && options.Mesh.Invite == "" {
		return fault.Usagef("--invite is empty; `qedmesh invite` prints one on a member's machine")
	}
	if term.IsTerminal(int(os.Stdin.Fd())) && !c.Bool("json") {
		options.Mesh.Ask = askYesOrNo
	}
	return nil
}

// listenAddresses writes each IP:PORT as a multiaddr.
func listenAddresses(texts []string) []string {
	for i, text := range texts {
		if plain, err := netip.ParseAddrPort(text); err == nil {
			if address, err := manet.FromNetAddr(net.TCPAddrFromAddrPort(plain)); err == nil {
				texts[i] = address.String()
			}
		}
	}
	return texts
}

// askYesOrNo takes anything but a yes for a no.
func askYesOrNo(ctx context.Context, question string) (bool, error) {
	fmt.Fprint(os.Stderr, plain(question), " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return slices.Contains([]string{"y", "yes"}, answer), nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func inviteCommand() *cli.Command {
	return &cli.Command{
		Name:  "invite",
		Usage: "print an invite to this node's private mesh",
		Description: "Whoever has the line can join, so send it privately. Each of the founder's invites is new,\n" +
			"and can be revoked by itself. Any other member passes on its own.\n\n" +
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

// printInvite puts the invite alone on stdout, for scripts.
func printInvite(c *cli.Context) error {
	if c.Args().Present() {
		return listCommands(c)
	}
	invitation, err := call(c, daemon.InviteRoute, api.None{})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(invitation)
	}
	say("%s", invitation.Invite)
	for _, warning := range invitation.Warnings {
		printLine(os.Stderr, "warning: %s", warning)
	}
	if invitation.Repository != "" {
		printLine(os.Stderr, "It leads to %s, branch %s.", invitation.Repository, cmp.Or(invitation.Branch, "HEAD"))
	}
	printLine(os.Stderr, "Send it privately. Others run `qedmesh join INVITE`, or in their own clone `qedmesh run --invite INVITE`.")
	if invitation.Revocable {
		printLine(os.Stderr, "To take it back: %s", again(c, "invite revoke "+invitation.ID.String()))
	}
	return nil
}

func revokeWith(route api.Route[string, daemon.Revoked]) cli.ActionFunc {
	return func(c *cli.Context) error {
		if !c.Args().Present() {
			return fault.Usagef("%s needs %s; see `%[1]s --help`", c.Command.HelpName, c.Command.ArgsUsage)
		}
		revoked, err := call(c, route, strings.Join(c.Args().Slice(), " ")) // a wrapped invite may come in pieces
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(revoked)
		}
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
			say("The mesh hears of this when the node next runs: %s", again(c, "run"))
		}
		return nil
	}
}

// printMesh is the part of `status` about a mesh, if the node is in one.
func printMesh(mesh *daemon.MeshStatus) {
	switch {
	case mesh == nil:
		return
	case mesh.Open:
		field("mesh", "open, called "+mesh.ID)
	case mesh.Founder:
		field("mesh", "private, founded by this node; `qedmesh invite` admits others")
	default:
		field("mesh", "private")
	}
	for _, address := range mesh.Addresses {
		field("address", address)
	}
	if len(mesh.Relayed) > 0 {
		field("relayed", count(len(mesh.Relayed), "peer")+" reached through another member")
	}
	field("no peers", mesh.Problem)
}
