package worker

import (
	"context"
	"sync"
)

// spare is the state of one piece of spare work.
type spare struct {
	mu      sync.Mutex
	resting bool
	asked   []*Worker // those of its workers that urgent work has asked for since it last rested
}

type spareKey struct{}

// Spare marks long work that nothing else may have to wait for. Its workers are beyond the pool's number,
// so the caller must limit how many run at once.
func Spare(ctx context.Context) context.Context { return context.WithValue(ctx, spareKey{}, &spare{}) }

// Rest calls wait, which may block for long. Meanwhile the spare work of ctx must use none of its
// workers, since any that urgent work asks for is released on its behalf.
func Rest(ctx context.Context, wait func(context.Context) error) error {
	if s, isSpare := ctx.Value(spareKey{}).(*spare); isSpare {
		s.setResting(true)
		defer s.setResting(false)
	}
	return wait(ctx)
}

func (s *spare) setResting(resting bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resting = resting
	s.yield()
}

// ask has a worker released now if the work rests, and otherwise when it next does.
func (s *spare) ask(w *Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, w)
	s.yield()
}

// yield releases the workers that are still wanted, if the work rests. Call it with s locked, which keeps the work from going on.
func (s *spare) yield() {
	if !s.resting {
		return
	}
	for _, w := range s.asked {
		w.pool.mu.Lock()
		release, isWanted := w.release, w.spare == s && w.successor != nil
		w.pool.mu.Unlock()
		if isWanted {
			release()
		}
	}
	s.asked = nil
}

// acquireSpare is Acquire for spare work.
func (p *Pool) acquireSpare(ctx context.Context, s *spare, wanted key, request importRequest, affinity string) (w *Worker, err error) {
	w, _ = p.takeIdle(wanted, affinity)
	if w == nil {
		w, err = p.start(ctx, wanted, request)
	}
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		w.slotless, w.spare = true, s
	}
	return w, err
}
