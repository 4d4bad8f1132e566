package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/node"
)

// FollowOptions are the user's choices.
type FollowOptions struct{}

type followService struct{}

func (*followService) open(context.Context, *Daemon, *node.Config) error { return nil }

func (*followService) run(context.Context) error { return nil }

func (*followService) perform(node.Effects) {}
