package daemon

import (
	"context"
	"errors"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// MeshOptions are the user's choices.
type MeshOptions struct{}

type meshService struct{}

func (*meshService) open(context.Context, *Daemon, *node.Config) error { return nil }

func (*meshService) run(context.Context) error { return nil }

func (*meshService) perform(node.Effects) {}

func (*meshService) fetch(context.Context, crdt.Hash, []crdt.Key) ([]byte, error) {
	return nil, errors.New("no mesh")
}
