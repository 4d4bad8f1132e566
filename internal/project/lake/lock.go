package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPoll = 25 * time.Millisecond
	// yieldAfter is how long a paused node may hold up the others. A shorter pause
	// costs it none of its work.
	yieldAfter = 10 * time.Second
)

var errYielded = errors.New("the node is paused")

// lock keeps the nodes that share a checkout from building at once, which Lake
// does not guard against. A scratch copy shares the checkout's packages.
func (r *runner) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(cmp.Or(r.checkout, r.root.Lake), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("wait for other builds of %s: %w", r.root.Lake, err)
	}
	return func() { _ = lock.Close() }, nil
}

// inTurn runs work under the lock. During a long pause it cancels the work and
// lets go, and starts over when the node resumes.
func (r *runner) inTurn(ctx context.Context, work func(context.Context) error) error {
	for {
		unlock, err := r.lock(ctx)
		if err != nil {
			return err
		}
		turn, cancel := context.WithCancelCause(ctx)
		go func() {
			r.await(turn, func(lasted time.Duration, paused bool) bool { return paused && lasted >= r.yieldAfter })
			cancel(errYielded)
		}()
		err = work(turn)
		cancel(nil)
		unlock()
		if err == nil || !errors.Is(context.Cause(turn), errYielded) {
			return err
		}
		r.await(ctx, func(_ time.Duration, paused bool) bool { return !paused })
	}
}

// await returns when the node's pause is as wanted, or ctx ends.
func (r *runner) await(ctx context.Context, wanted func(lasted time.Duration, paused bool) bool) {
	for ctx.Err() == nil && !wanted(r.supervisor.SuspendedFor()) {
		select {
		case <-ctx.Done():
		case <-time.After(10 * lockPoll):
		}
	}
}
