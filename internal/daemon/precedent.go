package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// reuse tries a job's precedent, if it has one. Whatever keeps that from working only leaves the goal to the search.
func (d *Daemon) reuse(ctx context.Context, precedent node.Piece, hole project.Hole) (found model.Finding, ok bool) {
	if precedent == (node.Piece{}) {
		return found, false
	}
	source, err := d.store.Blob(precedent.Source)
	if err == nil {
		found.Result, err = hole.Offer(ctx, source, 0)
	}
	found.Engine = precedent.Engine
	return found, err == nil && found.Outcome == project.Proved
}
