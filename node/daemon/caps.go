package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/node"
)

// CapOptions are the user's choices.
type CapOptions struct{}

type capService struct{}

func (*capService) open(context.Context, *Daemon, *node.Config) error { return nil }

func (*capService) run(context.Context) error { return nil }

func (*capService) perform(node.Effects) {}

// Usage is what the node has taken of the machine.
type Usage struct{}

// String is for `status`; it may be empty.
func (Usage) String() string { return "" }

func (*capService) usage(node.Status) Usage { return Usage{} }
