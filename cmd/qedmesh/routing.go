package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/daemon"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/prover/route"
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

// reportLanes tells of the goals that a run has left waiting for a lane. That is
// an error unless a quota is spent, which is to be expected.
func reportLanes(c *cli.Context, lanes []node.LaneStatus) (err error) {
	for _, lane := range lanes {
		if lane.Resting == "" || lane.Waiting == 0 {
			continue
		}
		left := fmt.Sprintf("%s left for the next run, because %s", count(lane.Waiting, "goal"), lane.Resting)
		if lane.Fault != route.Quota && err == nil {
			err = errors.New(left)
		} else if !c.Bool("json") {
			say("%s", left)
		}
	}
	return err
}
