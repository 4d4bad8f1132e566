package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/route"
)

func routingFlag() cli.Flag {
	return &cli.StringFlag{Name: "routing", Value: "cheap-first", Usage: "pick among models by `POLICY`: cheap-first or thompson"}
}

func readRoutingFlag(c *cli.Context, options *daemon.Options) error {
	policies := map[string]route.Policy{"cheap-first": route.CheapFirst, "thompson": route.Thompson}
	if options.Routing = policies[c.String("routing")]; options.Routing == nil {
		return fault.Usagef("--routing takes cheap-first or thompson, and not %q", c.String("routing"))
	}
	return nil
}
