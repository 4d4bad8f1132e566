package prover

import (
	"cmp"
	"context"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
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

// instalment is how much work in Go is done before it is charged.
const instalment = 100 * ms

// compute does work in Go, which must call pause often, and charges the session as spent rises.
// It ends the work at a pause if the context has ended or the budget is gone.
func compute(ctx context.Context, session project.Session, spent func() time.Duration, work func(pause func())) (err error) {
	paid := spent()
	pay := func() error {
		due := spent() - paid
		paid += due
		return session.Charge(due)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case stopped:
			err = r.err
		default:
			panic(r)
		}
		err = cmp.Or(err, pay())
	}()
	work(func() {
		err := await(ctx)
		if err == nil && spent()-paid >= instalment {
			err = pay()
		}
		if err != nil {
			panic(stopped{err})
		}
	})
	return nil
}

// evaluate computes with a machine.
func evaluate(ctx context.Context, session project.Session, machine *eval.Machine, work func()) error {
	return compute(ctx, session, func() time.Duration { return machine.Spent().Duration() }, func(pause func()) {
		machine.Pause = pause
		work()
	})
}
