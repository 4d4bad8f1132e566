package worker

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// handoverWait is how long urgent work waits for a busy worker before it starts one more.
	handoverWait = 2 * time.Second
	// urgentIdleTime is how long a worker is kept after urgent work, while its caller thinks about the next step.
	urgentIdleTime = 15 * time.Minute
)

// urgency is the state of one piece of urgent work.
type urgency struct {
	mu    sync.Mutex
	ended bool
	kept  *Worker // an Elaborator that it has released, and will probably want again
}

type urgencyKey struct{}

// Urgent marks work that somebody is waiting for. It never queues behind other work: it takes a worker
// from one that asks Wanted, or else starts one beyond the pool's number. The caller must
// limit how many run at once, and call done at the end.
func Urgent(ctx context.Context) (_ context.Context, done func()) {
	u := &urgency{}
	return context.WithValue(ctx, urgencyKey{}, u), func() {
		u.mu.Lock()
		u.ended = true
		u.mu.Unlock()
		if w := u.take(); w != nil {
			w.putBack()
		}
	}
}

// keep holds on to a worker between two uses, and reports whether it did. Otherwise the work
// that it was taken from would get it back each time.
func (u *urgency) keep(w *Worker) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ended || u.kept != nil || w.key.role != Elaborator {
		return false
	}
	u.kept = w
	return true
}

func (u *urgency) take() (w *Worker) {
	u.mu.Lock()
	defer u.mu.Unlock()
	w, u.kept = u.kept, nil
	return w
}

// Wanted reports whether urgent work is waiting for this worker, which the caller should then release.
// A worker is asked for only if its holder has called this before. While the holder is in Rest, release is called for it.
func (w *Worker) Wanted(release func()) bool {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	if w.urgency == nil {
		w.release = release
	}
	return w.successor != nil
}

// acquireUrgently is Acquire for urgent work.
func (p *Pool) acquireUrgently(ctx context.Context, u *urgency, wanted key, request importRequest, affinity string) (w *Worker, err error) {
	if wanted.role == Elaborator {
		w = u.take()
	}
	if w != nil && w.pool != p {
		w.putBack()
		w = nil
	}
	if w == nil {
		w = p.takeBusy(ctx, wanted, affinity)
	}
	var hasSlot bool
	switch {
	case w == nil:
		hasSlot = p.trySlot(wanted.role)
	case w.key == wanted && w.process.alive():
		return w, nil
	default: // only its slot is of use
		hasSlot, w.slotless = !w.slotless, true
		w.putBack()
	}
	w, _ = p.takeIdle(wanted, affinity)
	if w == nil {
		w, err = p.start(ctx, wanted, request)
	}
	if err == nil {
		w.slotless = !hasSlot
	} else if hasSlot {
		<-p.slots[wanted.role]
	}
	return w, err
}

func (p *Pool) trySlot(role Role) bool {
	select {
	case p.slots[role] <- struct{}{}:
		return true
	default:
		return false
	}
}

// takeBusy takes a worker and its slot from other work, if that is the quickest way to get one.
func (p *Pool) takeBusy(ctx context.Context, wanted key, affinity string) *Worker {
	handover := make(chan *Worker, 1)
	busy, holder := p.askFor(wanted, affinity, handover)
	if busy == nil {
		return nil
	}
	if holder != nil {
		holder.ask(busy)
	}
	select {
	case w := <-handover:
		return w
	case <-ctx.Done():
	case <-time.After(handoverWait):
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if busy.successor != handover {
		return <-handover
	}
	busy.successor = nil
	return nil
}

// askFor picks the busy worker that has the wanted file open, unless an idle one has. If all slots are taken,
// any that has one will do. It also returns the spare work that has the worker, if any does.
func (p *Pool) askFor(wanted key, affinity string, handover chan *Worker) (*Worker, *spare) {
	p.mu.Lock()
	defer p.mu.Unlock()
	suits := func(w *Worker) bool { return w.key == wanted && w.knows(affinity) }
	yields := func(w *Worker) bool { return w.release != nil && w.successor == nil && w.key.role == wanted.role }
	at := -1
	if !slices.ContainsFunc(p.workers, func(w *Worker) bool { return suits(w) && w.idle != nil }) {
		at = slices.IndexFunc(p.workers, func(w *Worker) bool { return suits(w) && yields(w) })
	}
	if slots := p.slots[wanted.role]; at < 0 && len(slots) == cap(slots) {
		at = slices.IndexFunc(p.workers, func(w *Worker) bool { return w.spare == nil && yields(w) })
	}
	if at < 0 {
		return nil, nil
	}
	p.workers[at].successor = handover
	return p.workers[at], p.workers[at].spare
}

// handOver passes a released worker to the urgent work that has asked for it, and reports whether any has.
func (w *Worker) handOver() bool {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	successor := w.successor
	w.successor, w.release, w.spare = nil, nil, nil
	if successor != nil {
		successor <- w
	}
	return successor != nil
}
