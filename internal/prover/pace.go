package prover

import (
	"cmp"
	"context"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

// Pace blocks for as long as a search may not run.
type Pace func(context.Context) error

type paceKey struct{}

// WithPace returns a context whose searches heed pace between Lean's steps, and every few milliseconds of their work in Go.
func WithPace(ctx context.Context, pace Pace) context.Context {
	return context.WithValue(ctx, paceKey{}, pace)
}

// await returns once a search may go on.
func await(ctx context.Context) error {
	if pace, ok := ctx.Value(paceKey{}).(Pace); ok && ctx.Err() == nil {
		return pace(ctx)
	}
	return ctx.Err()
}

// stopped is the panic that ends a computation in Go.
type stopped struct{ err error }

// compute does work in Go, which must call pause often. It ends the work at a pause if the context has ended.
func compute(ctx context.Context, work func(pause func())) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case stopped:
			err = r.err
		default:
			panic(r)
		}
	}()
	work(func() {
		if err := await(ctx); err != nil {
			panic(stopped{err})
		}
	})
	return nil
}

// evaluate computes with a machine, and charges its work to the search.
func (s *search) evaluate(ctx context.Context, machine *eval.Machine, work func()) error {
	before := machine.Spent()
	err := compute(ctx, func(pause func()) {
		machine.Pause = pause
		work()
	})
	return cmp.Or(err, s.session.Charge((machine.Spent() - before).Duration()))
}
