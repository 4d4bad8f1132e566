package daemon

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/node"
)

// watchedHole calls a function in place of trying an answer.
type watchedHole struct {
	model.Hole
	offered func()
}

func (h watchedHole) Offer(context.Context, []byte, time.Duration) (node.Result, error) {
	h.offered()
	return node.Result{}, nil
}

func TestRequestsAndModelsAnswersBorrowAWorker(t *testing.T) {
	d := &Daemon{loop: newLoop()}
	requirePosted := func(event node.Event) {
		require.Len(t, d.loop.inbox, 1)
		require.Equal(t, event, (<-d.loop.inbox).event)
	}
	require.ErrorIs(t, d.serveCaller(t.Context(), "ada", func(context.Context) error {
		requirePosted(node.WorkerBorrowed{})
		return context.Canceled
	}), context.Canceled)
	requirePosted(node.WorkerReturned{})

	_, err := borrowingHole{watchedHole{offered: func() { requirePosted(node.WorkerBorrowed{}) }}, d}.Offer(t.Context(), nil, 0)
	require.NoError(t, err)
	requirePosted(node.WorkerReturned{})
}
