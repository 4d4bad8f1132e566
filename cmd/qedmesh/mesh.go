package main

import (
	"bufio"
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

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
)

func meshFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "listen", Usage: "listen on `ADDRESS`, such as 0.0.0.0:4710 or /ip4/0.0.0.0/tcp/4710; outside a mesh, this founds a private one"},
		&cli.StringFlag{Name: "invite", Usage: "join the private mesh of this `INVITE`"},
		&cli.BoolFlag{Name: "open-mesh", Usage: "join the open mesh that the repository's qedmesh.toml names", DisableDefaultText: true},
		aloneFlag(),
		noLANFlag(),
		&cli.BoolFlag{Name: "map-ports", Usage: "ask the router to forward the port, by UPnP or NAT-PMP", DisableDefaultText: true},
	}
}

func aloneFlag() cli.Flag {
	return &cli.BoolFlag{Name: "alone", Usage: "talk to no peer in this run", DisableDefaultText: true}
}

func noLANFlag() cli.Flag {
	return &cli.BoolFlag{Name: "no-lan", Usage: "do not look for members on the local network", DisableDefaultText: true}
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

// askYesOrNo asks a question on the terminal. Any answer but a yes is a no.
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

// printMesh prints the part of `status` about the node's mesh, if it is in one.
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
