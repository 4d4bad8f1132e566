package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// reuse tries a job's precedent, if it has one. Whatever keeps that from working only leaves the goal to the search.
func (d *Daemon) reuse(ctx context.Context, precedent node.SourceRef, hole project.Hole) (found node.Result, ok bool) {
	if precedent == (node.SourceRef{}) {
		return found, false
	}
	source, err := d.store.Blob(precedent.Source)
	if err == nil {
		found, err = hole.Offer(ctx, source, 0)
	}
	found.Engine = precedent.Engine
	return found, err == nil && found.Kind == node.ResultProof
}
