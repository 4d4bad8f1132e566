package daemon

import (
	"context"
	"slices"
	"sync"
)

// turns lets a few requests run at once. The callers that wait go in turn, however many requests each has sent.
type turns struct {
	mu      sync.Mutex
	running int
	queue   []*waitingCaller // the next one first
}

type waitingCaller struct {
	name     string
	requests []chan struct{} // each is closed when it may run
}

// take waits until fewer than limit requests run and it is the caller's turn. If it has to wait, it first calls waiting.
func (t *turns) take(ctx context.Context, caller string, limit func() int, waiting func()) (release func(), err error) {
	release = func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running--
		t.admit(limit())
	}
	admitted := t.enter(caller, limit())
	select {
	case <-admitted:
		return release, nil
	default:
		waiting()
	}
	select {
	case <-admitted:
		return release, nil
	case <-ctx.Done():
	}
	if !t.leave(admitted) {
		release()
	}
	return nil, ctx.Err()
}

func (t *turns) enter(caller string, limit int) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.queue, func(c *waitingCaller) bool { return c.name == caller })
	if at < 0 {
		at, t.queue = len(t.queue), append(t.queue, &waitingCaller{name: caller})
	}
	admitted := make(chan struct{})
	t.queue[at].requests = append(t.queue[at].requests, admitted)
	t.admit(limit)
	return admitted
}

// leave withdraws a request, and reports whether it was still waiting.
func (t *turns) leave(request chan struct{}) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, caller := range t.queue {
		if at := slices.Index(caller.requests, request); at >= 0 {
			caller.requests = slices.Delete(caller.requests, at, at+1)
			if len(caller.requests) == 0 {
				t.queue = slices.Delete(t.queue, i, i+1)
			}
			return true
		}
	}
	return false
}

func (t *turns) admit(limit int) {
	for t.running < limit && len(t.queue) > 0 {
		next := t.queue[0]
		close(next.requests[0])
		t.running, t.queue, next.requests = t.running+1, t.queue[1:], next.requests[1:]
		if len(next.requests) > 0 {
			t.queue = append(t.queue, next)
		}
	}
}
