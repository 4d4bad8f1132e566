package app

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// Lease makes a request of the anchor through the project's node, and gives each page of the answer to show.
// If no node is running, one joins the mesh meanwhile, so a person with a lease need leave nothing running.
func Lease(ctx context.Context, options daemon.Options, request anchor.Request, show func(anchor.Answer) error) error {
	request.ID = cmp.Or(request.ID, anchor.RequestID(rand.Uint64()))
	if err := request.Validate(); err != nil {
		return fault.Usage(err)
	}
	return withNode(ctx, options, daemon.AllServices, func(client *api.Client) error {
		for {
			answer, err := daemon.LeaseRoute.Call(ctx, client, request)
			if err == nil {
				err = show(answer)
			}
			if err != nil || !answer.More {
				return err
			}
			request = request.NextPage(answer)
		}
	})
}
