package main

import (
	"cmp"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
)

func dashboardCommand() *cli.Command {
	return &cli.Command{
		Name:  "dashboard",
		Usage: "open the running node's dashboard in your browser",
		Description: "Prints the address, and at a terminal opens it too. The address holds a token that\n" +
			"lasts until the node stops; whoever has it can see the goals and change the caps.\n\n" +
			"Example:\n  qedmesh dashboard --print",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "print", Usage: "only print the address", DisableDefaultText: true}},
		Action: showDashboard,
	}
}

func showDashboard(c *cli.Context) error {
	addresses, err := app.FindDashboard(c.Context, commonOptions(c))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(addresses)
	case addresses.URL == "":
		return fault.Refusedf("the node is running with its dashboard off; start it again with --dashboard 0")
	}
	say("%s", addresses.URL)
	if c.Bool("print") || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("SSH_CONNECTION") != "" {
		return nil
	}
	redirect, err := app.WriteRedirectPage(commonOptions(c), addresses.URL)
	if err != nil {
		return err
	}
	browser.Stdout, browser.Stderr = nil, nil
	if browser.OpenURL(redirect) != nil {
		printLine(os.Stderr, "No browser could be started; open that address in yours.")
	}
	return nil
}

func dashboardFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "dashboard", Value: "0", Usage: "serve the dashboard on this `PORT` of 127.0.0.1, or \"off\"", DefaultText: "any that is free"},
		&cli.StringFlag{Name: "metrics", Value: "off", Usage: "serve Prometheus metrics at this `ADDRESS`: a port of 127.0.0.1, or HOST:PORT", DefaultText: "off"},
	}
}

func readDashboardFlags(c *cli.Context, options *daemon.Options) (err error) {
	chosen := &options.Dashboard
	chosen.Address, err = readAddress(c, "dashboard")
	if err != nil {
		return err
	}
	if chosen.Address != "" && !api.IsLoopback(chosen.Address) {
		return fault.Usagef("--dashboard listens only on this machine, and not on %s; give it a port, and from elsewhere use `ssh -L PORT:127.0.0.1:PORT`", chosen.Address)
	}
	chosen.Metrics, err = readAddress(c, "metrics")
	return err
}

// readAddress reads PORT, HOST:PORT or off. With no host, it is loopback.
func readAddress(c *cli.Context, flag string) (string, error) {
	text := strings.TrimSpace(c.String(flag))
	if strings.EqualFold(text, "off") || text == "false" {
		return "", nil
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fault.Usagef("--%s takes a port such as 9470, HOST:PORT, or off; not %q", flag, text)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}
