package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/node"
)

// SubmitOptions are the user's choices.
type SubmitOptions struct{}

type submitService struct{}

func (*submitService) open(context.Context, *Daemon, *node.Config) error { return nil }

func (*submitService) run(context.Context) error { return nil }

func (*submitService) perform(node.Effects) {}
