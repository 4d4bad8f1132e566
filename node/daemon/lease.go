package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/node"
)

// AnchorOptions are the user's choices.
type AnchorOptions struct{}

type leaseService struct{}

func (*leaseService) open(context.Context, *Daemon, *node.Config) error { return nil }

func (*leaseService) run(context.Context) error { return nil }

func (*leaseService) perform(node.Effects) {}
